/** Shows the lines by which two texts of a page differ. */

import { Box, Group, Text, VisuallyHidden } from "@mantine/core";
import type { Schemas } from "@/api/client";
import { count, plural } from "@/lib/format";
import classes from "./TextDiff.module.css";

export type DiffPiece = Schemas["DiffPiece"];

type Props = {
  diff: DiffPiece[];
  /** What it means here that a line is only in the first text, or only in the second. */
  labels?: { removed: string; added: string };
  ifSame?: string;
};

/** A page may have any number of lines, and nobody reads this many. */
const MAX_LINES = 2000;
const SIGNS = { same: "", skipped: "", removed: "−", added: "+" };

export function TextDiff({
  diff,
  labels = { removed: "Removed", added: "Added" },
  ifSame = "The text is the same.",
}: Props) {
  if (!diff.length) {
    return (
      <Text size="sm" c="dimmed">
        {ifSame}
      </Text>
    );
  }
  const rows = diff.flatMap(({ op, lines, count: hidden }) =>
    (op === "skipped" ? [plural(hidden, "unchanged line")] : lines).map((text) => ({ op, text })),
  );
  const total = (op: DiffPiece["op"]) => rows.filter((it) => it.op === op).length;
  return (
    <Box>
      <Group fz="sm" c="dimmed" mb="xs" style={{ rowGap: 0 }}>
        {(["removed", "added"] as const).filter(total).map((op) => (
          <span key={op}>{`${SIGNS[op]} ${labels[op]}: ${plural(total(op), "line")}`}</span>
        ))}
      </Group>
      <Box className={classes.lines} tabIndex={0} role="group" aria-label="Differences in the text">
        {rows.slice(0, MAX_LINES).map(({ op, text }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: lines repeat, and never move
          <div key={index} className={classes.line} data-op={op}>
            <span aria-hidden>{SIGNS[op]}</span>
            <span dir="auto">
              {(op === "removed" || op === "added") && (
                <VisuallyHidden>{labels[op]}: </VisuallyHidden>
              )}
              {text}
            </span>
          </div>
        ))}
      </Box>
      {rows.length > MAX_LINES && (
        <Text size="sm" c="dimmed" mt="xs">
          Only the first {count(MAX_LINES)} of {count(rows.length)} lines are shown.
        </Text>
      )}
    </Box>
  );
}
