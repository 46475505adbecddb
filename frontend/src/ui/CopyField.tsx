/** Shows a value with a button that copies it. */

import { Button, Group, TextInput } from "@mantine/core";
import { useClipboard } from "@mantine/hooks";
import { IconCheck, IconCopy } from "@tabler/icons-react";
import { type RefObject, useRef } from "react";

type Props = { label: string; value: string; hideLabel?: boolean };

export function CopyField({ label, value, hideLabel }: Props) {
  const field = useRef<HTMLInputElement>(null);
  return (
    <Group gap="xs" align="flex-end" wrap="nowrap">
      <TextInput
        ref={field}
        {...(hideLabel ? { "aria-label": label } : { label })}
        value={value}
        readOnly
        flex={1}
        onFocus={(event) => event.currentTarget.select()}
      />
      <CopyButton field={field} />
    </Group>
  );
}

type Field = RefObject<HTMLInputElement | HTMLTextAreaElement | null>;

export function CopyButton({ field }: { field: Field }) {
  const clipboard = useClipboard();
  const copy = () => {
    field.current?.select();
    // A page that is served over plain HTTP has no clipboard object.
    if (navigator.clipboard) clipboard.copy(field.current?.value ?? "");
    else document.execCommand("copy");
  };
  return (
    <Button
      variant="default"
      leftSection={clipboard.copied ? <IconCheck size={16} /> : <IconCopy size={16} />}
      onClick={copy}
    >
      {clipboard.copied ? "Copied" : "Copy"}
    </Button>
  );
}
