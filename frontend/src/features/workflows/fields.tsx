/** Provides number, checkbox and list inputs that are bound to the workflow form. */

import { Checkbox, NumberInput, type NumberInputProps, Textarea } from "@mantine/core";
import { useState } from "react";
import type { DraftForm } from "@/shared/workflows/draft";

type Field = { form: DraftForm; path: string; label: string; description?: string };

type NumberFieldProps = Field & {
  /** Stored units in one that is shown, such as 60 for minutes. */
  unitSize?: number;
  /** What an empty box stands for. */
  emptyValue?: number | null;
} & Pick<NumberInputProps, "placeholder" | "min" | "max">;

export function NumberField({
  form,
  path,
  unitSize = 1,
  emptyValue = 0,
  ...rest
}: NumberFieldProps) {
  const { value, error } = form.getInputProps(path);
  // Its own text, or the 0 of "0.5" would be taken for "no limit" and vanish.
  const [text, setText] = useState<string | number>(
    (value ?? emptyValue) === emptyValue ? "" : value / unitSize,
  );
  return (
    <NumberInput
      value={text}
      error={error}
      onChange={(typed) => {
        setText(typed);
        const number = Number.parseFloat(String(typed));
        form.setFieldValue(path, Number.isNaN(number) ? emptyValue : Math.round(number * unitSize));
      }}
      allowNegative={false}
      allowDecimal={unitSize > 1}
      hideControls
      {...rest}
    />
  );
}

export function CheckboxField({
  form,
  path,
  defaultValue = false,
  ...rest
}: Field & { defaultValue?: boolean }) {
  return (
    <Checkbox
      checked={!!(form.getInputProps(path).value ?? defaultValue)}
      onChange={(event) => form.setFieldValue(path, event.currentTarget.checked)}
      {...rest}
    />
  );
}

export const CODE_INPUT = {
  autosize: true,
  spellCheck: false,
  autoCapitalize: "off",
  styles: { input: { fontFamily: "var(--mantine-font-family-monospace)" } },
};

/** A list of texts, one on each line. */
export function LinesField({ form, path, ...rest }: Field & { placeholder?: string }) {
  const { value, error } = form.getInputProps(path);
  const [text, setText] = useState([value ?? []].flat().join("\n"));
  return (
    <Textarea
      {...CODE_INPUT}
      minRows={2}
      maxRows={10}
      value={text}
      error={error}
      onChange={({ currentTarget: { value: typed } }) => {
        setText(typed);
        const lines = typed.split("\n").map((it) => it.trim());
        form.setFieldValue(path, lines.filter(Boolean));
      }}
      {...rest}
    />
  );
}

/** Binds a text input to the form, with "" for null, which Mantine's inputs do not take. */
export function textProps(form: DraftForm, path: string) {
  const props = form.getInputProps(path);
  return { ...props, value: props.value ?? "" };
}
