/** Provides the input for every number that is typed. */

import { TextInput, type TextInputProps } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { type NumberRules, readNumber } from "@/lib/typedNumber";

type Props = { value: string; rules: NumberRules } & TextInputProps;

/** Keeps the text as it was typed. An input that drops a comma or a point makes another number. */
export function NumberBox({ rules, error, ...input }: Props) {
  const { problem } = readNumber(input.value, rules);
  // "1,0" is on the way to "1,000".
  const [settled] = useDebouncedValue(input.value, 700);
  return (
    <TextInput
      inputMode={rules.unitSize ? "decimal" : "numeric"}
      autoComplete="off"
      error={error || (settled === input.value && problem)}
      {...input}
    />
  );
}
