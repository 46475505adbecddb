/** Asks for confirmation in a dialog. */

import { Text } from "@mantine/core";
import { modals } from "@mantine/modals";

type Question = { title: string; text: string; action: string; onConfirm: () => unknown };

/** Asks before a step that cannot be undone. */
export function confirm({ title, text, action, onConfirm }: Question) {
  modals.openConfirmModal({
    title,
    children: <Text size="sm">{text}</Text>,
    labels: { confirm: action, cancel: "Go back" },
    confirmProps: { color: "red" },
    onConfirm,
  });
}
