import js from "@eslint/js";
import globals from "globals";

// Users' text must never be parsed as markup.
const markupSinks = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "createContextualFragment", "srcdoc"];

export default [
  { ignores: [".tools/", "dist/", "web/assets/", "web/bundles/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: ["error", "always", { null: "ignore" }],
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-restricted-properties": [
        "error",
        ...markupSinks.map((property) => ({ property, message: "Build nodes, and set their textContent." })),
      ],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  { files: ["example/site/**"], languageOptions: { globals: { instantsearch: "readonly" } } },
];
