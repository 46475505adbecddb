/** Shows the server's notes on the lines of a seed list. */

import { Badge, Box, Button, Group, Pagination, Stack, Table, Text } from "@mantine/core";
import { memo, useMemo, useState } from "react";
import type { Schemas } from "@/api/client";
import { count, plural } from "@/lib/format";
import { saveText } from "@/ui/SourceText";

const PAGE_SIZE = 1000;
const FIT_WITHOUT_SCROLLING = 6;
// Lines that were left out come first: they are the ones to fix.
const VERDICTS = {
  rejected: ["Left out", "red"],
  notice: ["Note", "yellow"],
  duplicate: ["Duplicate", "gray"],
  repaired: ["Repaired", "blue"],
} as const;

type Note = Schemas["LineNote"];
type Props = { seeds: number; notes: Note[]; lineCounts: Record<string, number> };

// The form around it is drawn again at each key press.
export const SeedNotes = memo(function SeedNotes({ seeds, notes, lineCounts }: Props) {
  const { rejected, duplicate, repaired } = lineCounts;
  const summary = [
    plural(seeds, "seed"),
    rejected && `${plural(rejected, "line")} left out`,
    duplicate && plural(duplicate, "duplicate"),
    repaired && `${count(repaired)} repaired`,
  ];
  const sorted = useMemo(
    () => Object.keys(VERDICTS).flatMap((verdict) => notes.filter((it) => it.verdict === verdict)),
    [notes],
  );
  const [chosen, choose] = useState(1);
  const pages = Math.ceil(sorted.length / PAGE_SIZE);
  const page = Math.min(chosen, pages);
  const shown = sorted.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
  const all = Object.values(lineCounts).reduce((sum, it) => sum + it, 0);
  return (
    <Stack gap={4}>
      <Text size="sm" fw={500} role="status">
        {summary.filter(Boolean).join(", ")}
      </Text>
      {shown.length > 0 && (
        <Box
          key={page}
          mah={220}
          style={{ overflowY: "auto" }}
          tabIndex={0}
          role="group"
          aria-label="Notes"
        >
          <Table verticalSpacing={6} aria-label="Notes on lines">
            <Table.Tbody>
              {shown.map((it, index) => (
                // biome-ignore lint/suspicious/noArrayIndexKey: a line can have the same note twice
                <Table.Tr key={index} style={{ verticalAlign: "top" }}>
                  <Table.Td w={1} pl={0} c="dimmed" style={{ whiteSpace: "nowrap" }}>
                    Line {count(it.line)}
                  </Table.Td>
                  <Table.Td w={1}>
                    <Badge color={VERDICTS[it.verdict][1]}>{VERDICTS[it.verdict][0]}</Badge>
                  </Table.Td>
                  <Table.Td className="anywhere">
                    {it.text}{" "}
                    <Text span inherit c="dimmed">
                      {it.text && "– "}
                      {it.reason}
                    </Text>
                  </Table.Td>
                </Table.Tr>
              ))}
            </Table.Tbody>
          </Table>
        </Box>
      )}
      {sorted.length > FIT_WITHOUT_SCROLLING && (
        <Group justify="space-between">
          <Button variant="default" size="xs" onClick={() => saveNotes(sorted)}>
            Download the notes
          </Button>
          {pages > 1 && (
            <Pagination
              size="sm"
              total={pages}
              value={page}
              onChange={choose}
              getControlProps={(control) => ({ "aria-label": `${control} page of notes` })}
            />
          )}
        </Group>
      )}
      {all > sorted.length && (
        <Text size="xs" c="dimmed">
          These are {count(sorted.length)} of {plural(all, "note")}.
        </Text>
      )}
    </Stack>
  );
});

function saveNotes(notes: Note[]) {
  const lines = notes.map(
    (it) => `Line ${it.line}\t${VERDICTS[it.verdict][0]}\t${it.text}\t${it.reason}\n`,
  );
  saveText(lines.join(""), "seed-notes.txt");
}
