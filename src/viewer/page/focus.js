// Keeps the keyboard's focus somewhere useful when what had it is removed, hidden or disabled.

/** @type {HTMLElement | undefined} */
let holder;
/** @type {HTMLElement | null | undefined} the closest thing around it that takes focus */
let heir;
let focusView = () => {};
let pendingCheck = 0;

/** @param {HTMLElement} element */
const canHoldFocus = (element) =>
	element.checkVisibility({ visibilityProperty: true }) && !element.matches(":disabled, [inert], [inert] *");

function check() {
	const isNowhere = document.activeElement === document.body || document.activeElement === holder;
	if (!holder || !isNowhere || canHoldFocus(holder)) return;
	if (heir && canHoldFocus(heir)) heir.focus({ preventScroll: true });
	else focusView();
}

// Not at once: a menu goes away while the focus is still on its way to what was clicked.
function checkSoon() {
	clearTimeout(pendingCheck);
	pendingCheck = setTimeout(check);
}

/** @param {() => void} callback puts the focus on the current view */
export function keepFocus(callback) {
	focusView = callback;
	addEventListener("focusin", ({ target }) => {
		holder = target instanceof HTMLElement ? target : undefined;
		heir = holder?.parentElement?.closest("[tabindex='0']");
	});
	new MutationObserver(checkSoon).observe(document.body, {
		subtree: true,
		childList: true,
		attributeFilter: ["hidden", "disabled", "inert", "class"],
	});
}

export const returnToView = () => focusView();
