import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".venv*/"] },
  js.configs.recommended,
  { files: ["tests/**"], languageOptions: { globals: globals.node } },
  {
    languageOptions: { globals: { ...globals.browser, Plotly: "readonly" } },
    rules: {
      curly: ["error", "multi-line"],
      eqeqeq: "error",
      "no-var": "error",
      "prefer-const": ["error", { destructuring: "all" }],
    },
  },
];
