/** Reads a number as people type it, and refuses what could mean two numbers. */

export type NumberRules = {
  /** Stored units in one that is typed, such as 60 for minutes. Only then may it have decimals. */
  unitSize?: number;
  min?: number;
  max?: number;
};

/** The number in stored units, which is null for an empty box, or why there is none. */
export type Reading = { value: number | null; problem?: string };

const USES_DECIMAL_COMMA = new Intl.NumberFormat().format(0.5).includes(",");
const GROUPED = /^[1-9]\d{0,2}([,\s'’])\d{3}(\1\d{3})*(\.\d+)?$/;
const PLAIN = /^(\d+\.?\d*|\.\d+)$/;

const refuse = (problem: string) => ({ value: null, problem });

export function readNumber(typed: string, { unitSize = 1, min = 0, max }: NumberRules): Reading {
  const text = typed.normalize("NFKC").trim();
  if (!text) return { value: null };
  // A point before three digits marks thousands in much of the world, and decimals in the rest.
  const [, whole, mark, part] = text.match(/^([1-9]\d{0,2})([.,])(\d{3})$/) ?? [];
  if (mark === "." || (mark && USES_DECIMAL_COMMA)) {
    const asDecimal = unitSize > 1 ? ` or ${typedAs(Number(`${whole}.${part}`))}` : "";
    return refuse(`This can be read in two ways. Write ${whole}${part}${asDecimal}.`);
  }
  let digits = USES_DECIMAL_COMMA ? text.replace(",", ".") : text;
  if (GROUPED.test(text)) digits = text.replace(/[^\d.]/g, "");
  if (!PLAIN.test(digits)) {
    if (/^[-−]/.test(text)) return refuse("The number cannot be negative.");
    return refuse(`Enter only a number, such as ${unitSize > 1 ? "1.5 or 1000" : "1000"}.`);
  }
  const number = Number(digits);
  const value = Math.round(number * unitSize);
  if (unitSize === 1 && value !== number) return refuse("Enter a whole number.");
  if (number < min) return refuse(`Enter at least ${min}.`);
  if (max !== undefined && number > max) return refuse(`Enter at most ${max}.`);
  if (!Number.isSafeInteger(value)) return refuse("This number is too large.");
  return number && !value ? refuse("This number is too small.") : { value };
}

/** Writes a stored number with as few decimals as `readNumber` needs to give it back. */
export function showNumber(value: number, unitSize = 1) {
  const rounded = Array.from({ length: 10 }, (_, places) => (value / unitSize).toFixed(places));
  const text = rounded.find((it) => Math.round(Number(it) * unitSize) === value) ?? "";
  return Number(text) < 1 ? text : typedAs(Number(text));
}

/** Gives three decimals a fourth, so that they cannot be taken for thousands. */
const typedAs = (number: number) => String(number).replace(/\.\d{3}$/, "$&0");
