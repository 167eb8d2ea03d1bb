import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { files: ["src/page/script/**/*.js"], languageOptions: { globals: globals.browser } },
  // Tests run in Node, and hand functions to the page.
  {
    files: ["browser/**/*.js"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
