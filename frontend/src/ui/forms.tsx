/** Gives forms and dialogs the same buttons and error display. */

import { Button, type ButtonProps, Group, Modal, Stack } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import type { ComponentProps, ReactNode } from "react";
import { ErrorState } from "./states";

/** The browser checks it. Most fields are, so an asterisk would tell nothing. */
export const REQUIRED = { required: true, withAsterisk: false };

type FormProps = {
  onSubmit: ComponentProps<"form">["onSubmit"];
  /** A mutation with `meta.inlineError`, whose error is shown above the button. */
  saving: { isPending: boolean; error: unknown };
  action: string;
  /** The button is as wide as the form. */
  wide?: boolean;
  danger?: boolean;
  disabled?: boolean;
  children: ReactNode;
};

export function Form({ onSubmit, saving, action, wide, danger, disabled, children }: FormProps) {
  return (
    <form onSubmit={onSubmit}>
      <Stack>
        {children}
        <ErrorState error={saving.error} />
        <Group grow={wide}>
          <Button
            type="submit"
            color={danger ? "red" : undefined}
            loading={saving.isPending}
            disabled={disabled}
          >
            {action}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}

type DialogProps = Omit<ButtonProps, "children"> & {
  label: string;
  title?: string;
  width?: string;
  "aria-label"?: string;
  children: (close: () => void) => ReactNode;
};

/** A button and the dialog that it opens, whose content starts afresh each time. */
export function DialogButton({ label, title = label, width, children, ...button }: DialogProps) {
  const [opened, { open, close }] = useDisclosure();
  return (
    <>
      <Button onClick={open} {...button}>
        {label}
      </Button>
      {/* A stray click must not lose what was typed, or a key that is shown once. */}
      <Modal opened={opened} onClose={close} title={title} size={width} closeOnClickOutside={false}>
        {children(close)}
      </Modal>
    </>
  );
}

/** The look of a button in a table's row. */
export const ROW_BUTTON = { variant: "default", size: "compact-sm", fw: 500 } as const;
