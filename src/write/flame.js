// Fits a flame graph to its window, and adds zoom and search. flame.c draws the frames and puts
// this file, in a CDATA section, after them. Names are only ever assigned to `textContent`.
"use strict";

/**
 * The JSON in the graph's metadata element. A graph has one side, and a diff has two:
 * before and after. Every list of weights has one for each side.
 * @typedef {object} GraphData
 * @property {Layout} layout
 * @property {{total: number, part: number}[]} sides Each takes its part of the graph's width.
 * @property {number[][]} frames In the order of their elements, parents first: the index of
 *   the name, the depth, the weights, then the weights of all that lies to the left.
 * @property {[string, string[], ...number[]][]} names Each with its shorter forms and, if
 *   `pruned`, its inclusive weights. The forms are none, or the owner, joint and method of
 *   query/name_label.h, and then perhaps the whole name without template arguments.
 * @property {boolean} pruned Some frames were too narrow to draw.
 * @property {boolean} listsAllNames Even the names of those frames.
 */

/**
 * Of the still picture. In pixels, but for the `shortest` and `longest`, which are in columns.
 * @typedef {{fitsWindow: boolean} & Record<"margin" | "width" | "framesTop" | "framesHeight" |
 *   "narrowestBordered" | "labelInset" | "labelBaseline" | "shortestLabel" | "shortestCutOwner" |
 *   "longestCommonMethod" | "columnWidth", number>} Layout
 */

/**
 * @typedef {object} Frame
 * @property {Element} element
 * @property {number} name An index in `names`; -1 for the root.
 * @property {number} depth
 * @property {number[]} weights
 * @property {number[]} starts
 * @property {Frame | undefined} parent
 * @property {number} index
 * @property {number} end The index after its last descendant.
 */

(() => {
  const SVG = "http://www.w3.org/2000/svg";
  const HTML = "http://www.w3.org/1999/xhtml";

  /**
   * @param {Element} parent
   * @param {string} selector
   */
  function find(parent, selector) {
    const element = parent.querySelector(selector);
    if (!element) throw new Error(`the flame graph has no ${selector}`);
    return element;
  }

  /**
   * @param {Element} parent
   * @param {string} namespace
   * @param {string} tag
   * @param {Record<string, string | number>} attributes
   */
  function append(parent, namespace, tag, attributes) {
    const element = document.createElementNS(namespace, tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
    return parent.appendChild(element);
  }

  const graph = document.currentScript?.parentElement ?? document.documentElement;
  /** @type {GraphData} */
  const data = JSON.parse(find(graph, "metadata").textContent ?? "");
  const { layout, sides } = data;
  const container = find(graph, ".frames");

  function readFrames() {
    const elements = Array.from(container.children);
    /** @type {Frame[]} */
    const path = [];
    return data.frames.map(([name, depth, ...numbers], index) => {
      for (const finished of path.splice(depth)) finished.end = index;
      path.push({
        element: elements[index],
        name: depth ? name : -1,
        depth,
        weights: numbers.slice(0, sides.length),
        starts: numbers.slice(sides.length),
        parent: path[depth - 1],
        index,
        end: data.frames.length,
      });
      return path[depth];
    });
  }

  const frames = readFrames();
  if (!frames.length) return;
  const frameOfElement = new Map(frames.map((frame) => [frame.element, frame]));

  /**
   * A band of HTML across the graph.
   * @param {string} name
   */
  function addBand(name) {
    const box = append(graph, SVG, "foreignObject", {});
    return { box, content: append(box, HTML, "div", { class: name }) };
  }

  const headings = addBand("headings");
  for (const still of graph.querySelectorAll(":scope > text")) {
    append(headings.content, HTML, "div", { class: still.classList[0] }).textContent = still.textContent;
    still.remove();
  }

  const toolbar = addBand("toolbar");
  const keys = append(toolbar.content, HTML, "div", { class: "keys" });
  for (const entry of find(graph, ".legend").children) {
    const key = append(keys, HTML, "span", {});
    const rect = entry.querySelector("rect");
    if (rect) {
      const swatch = append(key, HTML, "span", { class: rect.classList.length ? "swatch outlined" : "swatch" });
      /** @type {HTMLElement} */ (swatch).style.background = rect.getAttribute("fill") ?? "";
    }
    append(key, HTML, "span", {}).textContent = entry.textContent;
  }
  find(graph, ".legend").remove();

  const controls = append(toolbar.content, HTML, "div", { class: "controls" });
  const matched = append(controls, HTML, "output", { class: "matched" });
  const resetButton = append(controls, HTML, "button", { class: "reset", disabled: "" });
  resetButton.textContent = "Reset zoom";
  const searchBox = /** @type {HTMLInputElement} */ (
    append(controls, HTML, "input", {
      type: "search",
      placeholder: "Search ( / )",
      "aria-label": "Search for text or a regular expression",
    })
  );
  const details = addBand("details");

  /**
   * The part of the whole graph's width that these weights take.
   * @param {number[]} weights
   */
  function extent(weights) {
    return sides.reduce((sum, { total, part }, i) => sum + (weights[i] / (total || 1)) * part, 0);
  }

  const pen = /** @type {HTMLCanvasElement} */ (document.createElementNS(HTML, "canvas")).getContext("2d");
  if (pen) pen.font = `12px ${getComputedStyle(details.content).fontFamily}`;

  /**
   * Characters outside ASCII may come from another font, so they are measured.
   * @param {string} text
   */
  function columnsOf(text) {
    if (!pen || /^[ -~…]*$/.test(text)) return text.length;
    return Math.ceil(pen.measureText(text).width / layout.columnWidth);
  }

  /**
   * The longest start of `text` that fits.
   * @param {string} text
   * @param {number} room
   */
  function head(text, room) {
    let start = "";
    for (const character of text) {
      if (columnsOf(start + character) > room) break;
      start += character;
    }
    return start;
  }

  /**
   * The longest form of the frame's name that fits, as flame.c chooses it.
   * @param {Frame} frame
   * @param {number} width
   */
  function fitLabel(frame, width) {
    const room = Math.floor((width - 2 * layout.labelInset) / layout.columnWidth);
    if (room < layout.shortestLabel) return "";
    if (!frame.depth) return "all";
    const [name, [owner = "", joint = "", method = name, shortest = name]] = data.names[frame.name];
    const uncut = [name, shortest, owner + joint + method].find((form) => columnsOf(form) <= room);
    if (uncut) return uncut;
    if (columnsOf(method) > room) return `${head(method, room - 1)}…`;
    const ends = [joint.endsWith(".") ? "…." : "…::"];
    if (columnsOf(method) <= layout.longestCommonMethod) ends.push("…");
    for (const end of ends) {
      const start = head(owner, room - columnsOf(end + method));
      if (columnsOf(start) >= layout.shortestCutOwner) return start + end + method;
    }
    return method;
  }

  let graphWidth = layout.width;
  let focus = frames[0];

  /**
   * @param {Frame} frame
   * @param {number} left As a part of the graph's width.
   * @param {number} part Likewise.
   */
  function place(frame, left, part) {
    const whole = Math.max(0, graphWidth - 2 * layout.margin);
    const x = layout.margin + left * whole;
    const rects = frame.element.querySelectorAll("rect");
    for (const rect of rects) {
      rect.setAttribute("x", `${x}`);
      rect.setAttribute("width", `${part * whole}`);
    }
    frame.element.classList.toggle("wide", part * whole >= layout.narrowestBordered);
    frame.element.querySelector("text")?.remove();
    const label = fitLabel(frame, part * whole);
    if (!label) return;
    const y = Number(rects[0].getAttribute("y")) + layout.labelBaseline;
    append(frame.element, SVG, "text", { x: x + layout.labelInset, y }).textContent = label;
  }

  function placeFrames() {
    const whole = extent(focus.weights);
    for (const frame of frames) {
      const isAncestor = frame.index < focus.index && frame.end > focus.index;
      const isInside = frame.index >= focus.index && frame.index < focus.end;
      frame.element.classList.toggle("ancestor", isAncestor);
      frame.element.classList.toggle("hidden", !isAncestor && !isInside);
      if (isAncestor) {
        place(frame, 0, 1);
      } else if (isInside) {
        const left = extent(frame.starts.map((start, i) => start - focus.starts[i]));
        place(frame, left / whole, extent(frame.weights) / whole);
      }
    }
  }

  /** @param {Frame} target */
  function zoom(target) {
    if (target === focus) return;
    focus = target;
    placeFrames();
    resetButton.toggleAttribute("disabled", !target.depth);
  }

  const isDocument = graph === document.documentElement;

  // A graph may be taller than the window, or wider if its width is fixed. The toolbar and the
  // details stay in sight.
  function followWindow() {
    const { left, top, bottom } = graph.getBoundingClientRect();
    const right = Math.max(0, -left);
    const down = Math.max(0, -top - Number(toolbar.box.getAttribute("y")));
    const up = Math.max(0, bottom - (window.visualViewport?.height ?? window.innerHeight));
    headings.box.setAttribute("transform", `translate(${right} 0)`);
    toolbar.box.setAttribute("transform", `translate(${right} ${down})`);
    details.box.setAttribute("transform", `translate(${right} ${-up})`);
  }

  // Puts the bands and the frames one beneath another. A band's height follows from its width.
  function stackParts() {
    const width = graph.getBoundingClientRect().width;
    const seen = isDocument ? Math.min(width, window.visualViewport?.width ?? width) : width;
    let y = 0;
    for (const band of [headings, toolbar, details]) {
      if (band === details) {
        container.setAttribute("transform", `translate(0 ${y + 2 - layout.framesTop})`);
        y += 2 + layout.framesHeight;
      }
      band.box.setAttribute("width", `${seen}`);
      const height = Math.ceil(band.content.getBoundingClientRect().height);
      band.box.setAttribute("y", `${y}`);
      band.box.setAttribute("height", `${height}`);
      y += height;
    }
    graph.setAttribute("height", `${y}`);
    return width;
  }

  function fitWindow() {
    // The new height may bring a scroll bar, which takes some of the width.
    stackParts();
    const width = stackParts();
    if (isDocument) followWindow();
    if (width === graphWidth) return;
    graphWidth = width;
    placeFrames();
  }

  /**
   * Which names match. Text that some name or label contains is taken as it is, so that
   * `[unknown]` and `operator()` need no escapes; other text is a regular expression.
   * @param {string} text
   */
  function matchNames(text) {
    const lowered = text.toLowerCase();
    const literal = data.names.map(
      ([name, forms]) =>
        text !== "" && [name, forms.slice(0, 3).join("")].some((form) => form.toLowerCase().includes(lowered)),
    );
    if (!text || literal.includes(true)) return literal;
    try {
      const pattern = new RegExp(text, "i");
      return data.names.map(([name]) => pattern.test(name));
    } catch {
      return literal;
    }
  }

  /**
   * The least and the most weight that can be under a matching name. They differ only when
   * several names match and frames too narrow to draw hide how they overlap.
   * @param {boolean[]} matches
   * @param {number} side
   */
  function matchedWeight(matches, side) {
    let drawn = 0;
    let coveredUntil = 0;
    const byName = matches.map(() => ({ drawn: 0, coveredUntil: 0 }));
    for (const frame of frames) {
      if (!matches[frame.name]) continue;
      if (frame.index >= coveredUntil) {
        drawn += frame.weights[side];
        coveredUntil = frame.end;
      }
      const own = byName[frame.name];
      if (frame.index >= own.coveredUntil) {
        own.drawn += frame.weights[side];
        own.coveredUntil = frame.end;
      }
    }
    let least = drawn;
    let most = drawn;
    data.names.forEach(([, , ...weights], name) => {
      if (!data.pruned || !matches[name]) return;
      least = Math.max(least, weights[side]);
      most += weights[side] - byName[name].drawn;
    });
    return [least, Math.min(most, sides[side].total)];
  }

  /**
   * @param {boolean[]} matches
   * @param {number} side
   */
  function describeMatch(matches, side) {
    const [least, most] = matchedWeight(matches, side).map(
      (weight) => `${(Math.round(((100 * weight) / (sides[side].total || 1)) * 100) / 100).toFixed(2)}%`,
    );
    if (!data.listsAllNames) return `at least ${least}`;
    return least === most ? least : `${least} to ${most}`;
  }

  function search() {
    const matches = matchNames(searchBox.value);
    for (const frame of frames) frame.element.classList.toggle("match", !!matches[frame.name]);
    const shares = sides.map((_, side) => describeMatch(matches, side));
    const marked = container.querySelectorAll(".match > .significant").length;
    const mark = marked ? `, ${marked} significant` : "";
    matched.textContent = searchBox.value ? `Matched: ${shares.join(" → ")}${mark}` : "";
    fitWindow();
  }

  /** @param {Event} event */
  function frameAt(event) {
    const element = event.target instanceof Element ? event.target.closest("g") : null;
    return element ? frameOfElement.get(element) : undefined;
  }

  /** @type {Frame | undefined} */
  let clicked;
  container.addEventListener("click", (event) => {
    // The second click of a double-click must not undo the first.
    const isRepeat = /** @type {MouseEvent} */ (event).detail > 1;
    if (!isRepeat) clicked = frameAt(event);
    if (clicked) zoom(clicked === focus && !isRepeat ? (clicked.parent ?? clicked) : clicked);
  });
  container.addEventListener("mouseover", (event) => {
    const frame = frameAt(event);
    details.content.textContent = frame ? find(frame.element, "title").textContent : "";
  });
  container.addEventListener("mouseleave", () => {
    details.content.textContent = "";
  });
  resetButton.addEventListener("click", () => zoom(frames[0]));
  searchBox.addEventListener("input", search);

  // From here on the picture is laid out for its width, and no longer scaled to it.
  graph.removeAttribute("viewBox");
  graph.classList.remove("fits-window");
  if (layout.fitsWindow) graph.setAttribute("width", "100%");
  // Without this, a phone would lay the graph out for a desktop's width, and shrink it.
  if (isDocument) append(graph, HTML, "meta", { name: "viewport", content: "width=device-width" });
  fitWindow();
  new ResizeObserver(() => requestAnimationFrame(fitWindow)).observe(graph);
  window.addEventListener("resize", fitWindow);

  // Inside a web page, the keys and the address belong to the page.
  if (!isDocument) return;
  window.addEventListener("keydown", (event) => {
    const isFind = event.key === "f" && (event.ctrlKey || event.metaKey);
    if (isFind || (event.key === "/" && event.target !== searchBox)) {
      event.preventDefault();
      searchBox.focus({ preventScroll: true });
      searchBox.select();
    } else if (event.key === "Escape") {
      searchBox.value = "";
      search();
      zoom(frames[0]);
    }
  });

  window.addEventListener("scroll", followWindow);
  // A deep graph is taller than the window, and opens at its root.
  window.addEventListener("load", () => {
    fitWindow();
    const root = frames[0].element.getBoundingClientRect();
    if (root.bottom > details.box.getBoundingClientRect().top) window.scrollTo(0, graph.getBoundingClientRect().height);
    followWindow();
  });

  searchBox.value = new URLSearchParams(window.location.search).get("s") ?? "";
  if (searchBox.value) search();
})();
