import { Button, type ButtonProps, Group, Kbd, Text } from "@mantine/core";
import { IconCheck, IconChevronLeft, IconChevronRight, IconX } from "@tabler/icons-react";
import { count } from "@/lib/format";
import { useKeys } from "./keys";
import type { ScoredPage } from "./pageList";
import type { Walk } from "./walk";

export function Controls({ page, walk }: { page: ScoredPage; walk: Walk }) {
  const { previous, next, position, total } = walk;
  const [approve, reject] = [() => walk.judge(true), () => walk.judge(false)];
  const clear = page.approved === null ? undefined : () => walk.judge(null);
  useKeys({ a: approve, r: reject, c: clear, k: previous, j: next });
  return (
    <Group
      justify="space-between"
      gap="sm"
      role="group"
      aria-label="Review"
      aria-busy={walk.isBusy}
    >
      <Group gap="xs">
        <Keyed letter="K" action={previous} leftSection={<IconChevronLeft size={16} />}>
          Previous
        </Keyed>
        <Keyed letter="J" action={next} leftSection={<IconChevronRight size={16} />}>
          Next
        </Keyed>
        <Text size="sm" c="dimmed" role="status">
          {position === null
            ? "Not in the list below"
            : `${count(position + 1)} of ${count(total)}`}
        </Text>
      </Group>
      <Group gap="xs">
        <Keyed letter="A" action={approve} variant="filled" leftSection={<IconCheck size={16} />}>
          Approve
        </Keyed>
        <Keyed letter="R" action={reject} leftSection={<IconX size={16} />}>
          Reject
        </Keyed>
        <Keyed letter="C" action={clear}>
          Clear
        </Keyed>
      </Group>
    </Group>
  );
}

type KeyedProps = ButtonProps & { letter: string; action?: () => unknown };

/** Without an action it looks disabled but keeps the focus, which `disabled` would drop. */
function Keyed({ letter, action, children, ...rest }: KeyedProps) {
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
