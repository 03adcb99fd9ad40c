// Every operation records its steps in the pass of its inputs. It has one gradient rule, or is made of others that do.
export * from "./attention.js";
export * from "./elementwise.js";
export * from "./norms.js";
export * from "./products.js";
export * from "./rows.js";
export * from "./views.js";
