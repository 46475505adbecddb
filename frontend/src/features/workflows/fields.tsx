import { Checkbox, NumberInput, type NumberInputProps, Textarea } from "@mantine/core";
import { useState } from "react";
import type { Form } from "@/shared/workflows/draft";

type Field = { form: Form; path: string; label: string; description?: string };

type AmountProps = Field & {
  /** Stored units in one that is shown, such as 60 for minutes. */
  per?: number;
  /** What an empty box stands for. */
  none?: number | null;
} & Pick<NumberInputProps, "placeholder" | "min" | "max">;

export function Amount({ form, path, per = 1, none = 0, ...rest }: AmountProps) {
  const { value, error } = form.getInputProps(path);
  // Its own text, or the 0 of "0.5" would be taken for "no limit" and vanish.
  const [text, setText] = useState<string | number>((value ?? none) === none ? "" : value / per);
  return (
    <NumberInput
      value={text}
      error={error}
      onChange={(typed) => {
        setText(typed);
        const number = Number.parseFloat(String(typed));
        form.setFieldValue(path, Number.isNaN(number) ? none : Math.round(number * per));
      }}
      allowNegative={false}
      allowDecimal={per > 1}
      hideControls
      {...rest}
    />
  );
}

export function Tick({ form, path, usually = false, ...rest }: Field & { usually?: boolean }) {
  return (
    <Checkbox
      checked={!!(form.getInputProps(path).value ?? usually)}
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
export function Lines({ form, path, ...rest }: Field & { placeholder?: string }) {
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

/** Mantine's inputs take no null. */
export function textProps(form: Form, path: string) {
  const props = form.getInputProps(path);
  return { ...props, value: props.value ?? "" };
}
