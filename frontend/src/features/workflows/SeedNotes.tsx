/** Shows the server's notes on the lines of a seed list. */

import { Badge, Box, Stack, Table, Text } from "@mantine/core";
import type { Schemas } from "@/api/client";
import { count, plural } from "@/lib/format";

const SHOWN = 200;
// Lines that were left out come first: they are the ones to fix.
const VERDICTS = {
  rejected: ["Left out", "red"],
  notice: ["Note", "yellow"],
  duplicate: ["Duplicate", "gray"],
  repaired: ["Repaired", "blue"],
} as const;

type Props = { seeds: number; notes: Schemas["LineNote"][]; lineCounts: Record<string, number> };

export function SeedNotes({ seeds, notes, lineCounts }: Props) {
  const { rejected, duplicate, repaired } = lineCounts;
  const summary = [
    plural(seeds, "seed"),
    rejected && `${plural(rejected, "line")} left out`,
    duplicate && plural(duplicate, "duplicate"),
    repaired && `${count(repaired)} repaired`,
  ];
  const shown = Object.keys(VERDICTS)
    .flatMap((verdict) => notes.filter((it) => it.verdict === verdict))
    .slice(0, SHOWN);
  const all = Object.values(lineCounts).reduce((sum, it) => sum + it, 0);
  return (
    <Stack gap={4}>
      <Text size="sm" fw={500} role="status">
        {summary.filter(Boolean).join(", ")}
      </Text>
      {shown.length > 0 && (
        <Box mah={220} style={{ overflowY: "auto" }} tabIndex={0} role="group" aria-label="Notes">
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
      {all > shown.length && (
        <Text size="xs" c="dimmed">
          These are {count(shown.length)} of {plural(all, "note")}.
        </Text>
      )}
    </Stack>
  );
}
