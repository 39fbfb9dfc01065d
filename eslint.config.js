import js from "@eslint/js";
import globals from "globals";

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "write"];

export default [
  { ignores: ["build*/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error", "no-eval": "error" } },
  {
    files: ["tools/viewer/page/**"],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-restricted-properties": [
        "error",
        ...markup.map((property) => ({ property, message: "Names from a profile must stay text." })),
      ],
    },
  },
  {
    files: ["tests/viewer/**", "bench/viewer/**"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
