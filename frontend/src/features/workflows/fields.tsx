/** Provides number, checkbox and list inputs that are bound to the workflow form. */

import { Checkbox, Textarea } from "@mantine/core";
import { useState } from "react";
import { type NumberRules, readNumber, showNumber } from "@/lib/typedNumber";
import type { DraftForm } from "@/shared/workflows/draft";
import { NumberBox } from "@/ui/NumberBox";

type Field = { form: DraftForm; path: string; label: string; description?: string };

type NumberFieldProps = Field &
  NumberRules & {
    placeholder?: string;
    /** What an empty box stands for. */
    emptyValue?: number | null;
  };

export function NumberField({
  form,
  path,
  unitSize,
  min,
  max,
  emptyValue = 0,
  ...rest
}: NumberFieldProps) {
  const { value, error } = form.getInputProps(path);
  const { [path]: refused, ...others } = form.values.mistyped;
  const rules = { unitSize, min, max };
  // Its own text, or the 0 of "0.5" would be taken for "no limit" and vanish.
  const [text, setText] = useState(
    refused?.text ?? ((value ?? emptyValue) === emptyValue ? "" : showNumber(value, unitSize)),
  );
  return (
    <NumberBox
      value={text}
      rules={rules}
      error={error}
      onChange={({ currentTarget: { value: typed } }) => {
        const { value: number, problem } = readNumber(typed, rules);
        const own = problem && { [path]: { label: rest.label, text: typed, problem } };
        setText(typed);
        form.setFieldValue(path, number ?? emptyValue);
        form.setFieldValue("mistyped", { ...others, ...own });
      }}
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
      error={form.errors[path]}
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

const linesOf = (text: string) =>
  text
    .split("\n")
    .map((it) => it.trim())
    .filter(Boolean);

/** A list of texts, one on each line. */
export function LinesField({ form, path, ...rest }: Field & { placeholder?: string }) {
  const { value, error } = form.getInputProps(path);
  const [typedText, setText] = useState("");
  const saved = [value ?? []].flat().join("\n");
  // What was typed keeps its blank lines, until something else changes the list.
  const text = linesOf(typedText).join("\n") === saved ? typedText : saved;
  return (
    <Textarea
      {...CODE_INPUT}
      minRows={2}
      maxRows={10}
      value={text}
      error={error}
      onChange={({ currentTarget: { value: typed } }) => {
        setText(typed);
        form.setFieldValue(path, linesOf(typed));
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
