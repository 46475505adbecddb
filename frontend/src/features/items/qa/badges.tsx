/** Shows a page's score and its verdict as coloured badges. */

import { Badge, Text } from "@mantine/core";

/** By the lowest score that each takes, the best first. */
export const BANDS = [
  { from: 0.9, range: "90% or more", color: "green", bar: "pine.6" },
  { from: 0.5, range: "50 to 89%", color: "yellow", bar: "yellow.6" },
  { from: 0, range: "Under 50%", color: "red", bar: "red.8" },
] as const;

export const bandOf = (score: number) => BANDS.find((it) => score >= it.from) ?? BANDS[2];

export function Score({ value }: { value: number | null | undefined }) {
  if (typeof value !== "number") return <None>No score</None>;
  // Rounded down, so that only a perfect match is 100%.
  return <Badge color={bandOf(value).color}>{Math.floor(value * 100 + 1e-9)}%</Badge>;
}

export function Verdict({ approved }: { approved: boolean | null }) {
  if (approved === null) return <None>No verdict</None>;
  return <Badge color={approved ? "green" : "red"}>{approved ? "Approved" : "Rejected"}</Badge>;
}

function None({ children }: { children: string }) {
  return (
    <Text span size="sm" c="dimmed">
      {children}
    </Text>
  );
}
