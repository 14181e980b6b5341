// Making elements. Text only ever enters the page as text nodes.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]> | string} properties or the class
 * @param {Child[]} children
 */
export function make(tag, properties = {}, ...children) {
	const element = document.createElement(tag);
	Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
	fill(element, ...children);
	return element;
}

/**
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
	element.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
}

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 */
export function find(id, kind) {
	const element = document.getElementById(id);
	if (!(element instanceof kind)) throw new Error(`the page has no ${id}`);
	return element;
}

/** @param {string} id */
export const byId = (id) => find(id, HTMLElement);

/** @param {string | undefined} color */
export function swatch(color) {
	const element = make("span", "swatch");
	element.style.background = color ?? "transparent";
	return element;
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

/**
 * Gives the canvas a pixel for each of the screen's, clears it, and scales drawing to CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function startDrawing(canvas) {
	canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
	canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
	const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
	context.scale(devicePixelRatio, devicePixelRatio);
	context.font = `11px ${getComputedStyle(canvas).fontFamily}`;
	context.textBaseline = "middle";
	return context;
}
