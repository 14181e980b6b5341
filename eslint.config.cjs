const recommended = require("@eslint/js").configs.recommended;
const globals = require("globals");

module.exports = [
	{ ignores: ["build/"] },
	recommended,
	{ rules: { eqeqeq: "error", "prefer-const": "error", "no-var": "error" } },
	{ files: ["src/**"], languageOptions: { globals: globals.browser } },
	{ files: ["tests/**", "*.cjs"], languageOptions: { globals: globals.node } },
];
