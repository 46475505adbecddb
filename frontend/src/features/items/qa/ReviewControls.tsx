/** Provides the buttons and keys that give a verdict and move between pages. */

import { Button, type ButtonProps, Group, Kbd, Text } from "@mantine/core";
import { IconCheck, IconChevronLeft, IconChevronRight, IconX } from "@tabler/icons-react";
import { count } from "@/lib/format";
import type { ScoredPage } from "./pageList";
import type { ReviewCursor } from "./reviewCursor";
import { useShortcuts } from "./shortcuts";

export function ReviewControls({ page, cursor }: { page: ScoredPage; cursor: ReviewCursor }) {
  const { previous, next, position, total } = cursor;
  const [approve, reject] = [() => cursor.setVerdict(true), () => cursor.setVerdict(false)];
  const clear = page.approved === null ? undefined : () => cursor.setVerdict(null);
  useShortcuts({ a: approve, r: reject, c: clear, k: previous, j: next });
  return (
    <Group
      justify="space-between"
      gap="sm"
      role="group"
      aria-label="Review"
      aria-busy={cursor.isBusy}
    >
      <Group gap="xs">
        <ShortcutButton letter="K" action={previous} leftSection={<IconChevronLeft size={16} />}>
          Previous
        </ShortcutButton>
        <ShortcutButton letter="J" action={next} leftSection={<IconChevronRight size={16} />}>
          Next
        </ShortcutButton>
        <Text size="sm" c="dimmed" role="status">
          {position === null
            ? "Not in the list below"
            : `${count(position + 1)} of ${count(total)}`}
        </Text>
      </Group>
      <Group gap="xs">
        <ShortcutButton
          letter="A"
          action={approve}
          variant="filled"
          leftSection={<IconCheck size={16} />}
        >
          Approve
        </ShortcutButton>
        <ShortcutButton letter="R" action={reject} leftSection={<IconX size={16} />}>
          Reject
        </ShortcutButton>
        <ShortcutButton letter="C" action={clear}>
          Clear
        </ShortcutButton>
      </Group>
    </Group>
  );
}

type ShortcutButtonProps = ButtonProps & { letter: string; action?: () => unknown };

/**
 * Shows a button that also has a key. Without an action it looks disabled but keeps the focus,
 * which `disabled` would drop.
 */
function ShortcutButton({ letter, action, children, ...rest }: ShortcutButtonProps) {
  return (
    <Button
      variant="default"
      px="sm"
      aria-keyshortcuts={letter}
      aria-disabled={!action}
      data-disabled={!action || undefined}
      onClick={action}
      {...rest}
    >
      {children}
      <Kbd size="xs" ml="xs" visibleFrom="sm" aria-hidden>
        {letter}
      </Kbd>
    </Button>
  );
}
