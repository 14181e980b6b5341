// A table whose rows can be walked by keyboard, chosen, and asked for a menu.
import { hasModifier, isMenuKey } from "./actions.js";
import { clamp, fill, make } from "./dom.js";
import { onDoubleClick } from "./double_click.js";
import { below } from "./overlays.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} heading
 * @property {string} className
 * @property {(row: Row, cell: HTMLElement) => import("./dom.js").Child} content
 * @property {string} [title]
 * @property {string} [sort] the order that a click on its heading asks for
 */

/**
 * @template Row
 * @typedef {object} Behaviour
 * @property {(row: Row) => void} [onMove] the cursor came here
 * @property {(row: Row) => void} [onClick]
 * @property {(row: Row) => void} [onOpen] a double click, or Enter
 * @property {(row: Row, point: import("./overlays.js").Point) => void} [onMenu]
 * @property {(row: Row, key: string) => boolean} [onKey] true if it took the key
 * @property {(row: Row, element: HTMLElement) => void} [decorate]
 * @property {(row: Row) => string} identify keeps the cursor on its row across replies
 */

const PAGE_ROWS = 20;
let gridCount = 0;

/** @template Row */
export class Grid {
	#head = make("tr");
	#body = make("tbody");
	#id = `grid${gridCount++}`;
	#cursor = -1;
	/** @type {Row[]} */
	rows = [];

	/**
	 * @param {string} label
	 * @param {Behaviour<Row>} behaviour
	 */
	constructor(label, behaviour) {
		this.behaviour = behaviour;
		this.table = make(
			"table",
			{ role: "grid", tabIndex: 0, ariaLabel: label },
			make("thead", {}, this.#head),
			this.#body,
		);
		this.table.onkeydown = (event) => this.#onKey(event);
		this.#body.onclick = (event) => this.#onPointer(event, (row) => this.#onClick(row));
		this.#body.oncontextmenu = (event) => {
			if (!behaviour.onMenu) return;
			event.preventDefault();
			this.#onPointer(event, (row) => behaviour.onMenu?.(row, event));
		};
	}

	/**
	 * @param {Column<Row>[]} columns
	 * @param {Row[]} rows
	 * @param {(column: Column<Row>) => HTMLElement} makeHeading
	 */
	show(columns, rows, makeHeading = plainHeading) {
		const { identify, onMenu } = this.behaviour;
		const current = this.rows[this.#cursor];
		this.rows = rows;
		fill(
			this.#head,
			...columns.map(makeHeading),
			onMenu && make("th", { className: "menu-cell", ariaLabel: "Menu" }),
		);
		fill(this.#body, ...rows.map((row, index) => this.#makeRow(columns, row, index)));
		this.#putCursor(current ? rows.findIndex((row) => identify(row) === identify(current)) : -1);
	}

	/**
	 * Marks the chosen rows, and brings the cursor to one of them.
	 * @param {(row: Row) => boolean} isChosen
	 */
	mark(isChosen) {
		this.rows.forEach((row, index) => (this.#body.rows[index].ariaSelected = String(isChosen(row))));
		const first = this.rows.findIndex(isChosen);
		if (first < 0 || (this.#cursor >= 0 && isChosen(this.rows[this.#cursor]))) return;
		this.#putCursor(first);
		this.#body.rows[first].scrollIntoView({ block: "nearest" });
	}

	/** @param {number} index */
	moveTo(index) {
		this.#putCursor(clamp(index, 0, this.rows.length - 1));
		this.#body.rows[this.#cursor].scrollIntoView({ block: "nearest" });
		this.behaviour.onMove?.(this.rows[this.#cursor]);
	}

	/** @param {number} index */
	#putCursor(index) {
		this.#body.querySelector(".cursor")?.classList.remove("cursor");
		this.#cursor = index;
		this.#body.rows[index]?.classList.add("cursor");
		this.table.setAttribute("aria-activedescendant", this.#body.rows[index]?.id ?? "");
	}

	/**
	 * @param {Column<Row>[]} columns
	 * @param {Row} row
	 * @param {number} index
	 */
	#makeRow(columns, row, index) {
		const { onMenu, decorate } = this.behaviour;
		const element = make("tr", { id: `${this.#id}-${index}` });
		for (const column of columns) {
			const cell = element.appendChild(make("td", column.className));
			fill(cell, column.content(row, cell));
		}
		if (onMenu) {
			const button = make("button", { className: "quiet square", tabIndex: -1, ariaLabel: "Menu" }, "⋯");
			button.onclick = (event) => {
				event.stopPropagation();
				this.table.focus({ preventScroll: true });
				this.#putCursor(index);
				onMenu(row, below(button));
			};
			element.append(make("td", "menu-cell", button));
		}
		decorate?.(row, element);
		return element;
	}

	/**
	 * @param {MouseEvent} event
	 * @param {((row: Row) => void) | undefined} then
	 */
	#onPointer({ target }, then) {
		const index = target instanceof Element ? target.closest("tr")?.sectionRowIndex : undefined;
		if (index === undefined || index < 0) return;
		const row = this.rows[index];
		this.#putCursor(index);
		this.behaviour.onMove?.(row);
		then?.(row);
	}

	/** @param {Row} row */
	#onClick(row) {
		const { onClick, onOpen, identify } = this.behaviour;
		// The first click may have brought new rows by the time of the second.
		onDoubleClick(() => onOpen?.(this.rows.find((each) => identify(each) === identify(row)) ?? row));
		onClick?.(row);
	}

	/** @param {KeyboardEvent} event */
	#onKey(event) {
		if (event.target !== this.table || hasModifier(event) || !this.rows.length) return;
		const row = this.rows[this.#cursor];
		const step = {
			ArrowDown: 1,
			ArrowUp: -1,
			PageDown: PAGE_ROWS,
			PageUp: -PAGE_ROWS,
			Home: -Infinity,
			End: Infinity,
		}[event.key];
		if (step) this.moveTo(this.#cursor + step);
		else if (row && event.key === "Enter") (this.behaviour.onOpen ?? this.behaviour.onClick)?.(row);
		else if (row && isMenuKey(event)) this.behaviour.onMenu?.(row, below(this.#body.rows[this.#cursor]));
		else if (!row || !this.behaviour.onKey?.(row, event.key)) return;
		event.preventDefault();
	}
}

/** @param {{heading: string, className: string, title?: string}} column */
export const plainHeading = ({ heading, className, title }) => make("th", { className, title: title ?? "" }, heading);
