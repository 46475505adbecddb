export const next = (values) => 2 * values.at(-1) - values.at(-2);
