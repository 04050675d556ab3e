import js from "@eslint/js";
import globals from "globals";

const PARSES_TEXT = ["innerHTML", "outerHTML", "insertAdjacentHTML", "srcdoc"];

export default [
  { ignores: ["target/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error", "no-eval": "error" } },
  {
    files: ["crates/purlin-report/web/**"],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-restricted-properties": [
        "error",
        ...PARSES_TEXT.map((property) => ({ property, message: "Users' text must stay text." })),
      ],
    },
  },
  { files: ["bench/**", "tests/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
