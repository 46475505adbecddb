/** Counts the outcomes of a crawl's URLs in groups that the reader chooses. */

import { Anchor, SegmentedControl, Spoiler } from "@mantine/core";
import type { Schemas } from "@/api/client";
import { bytes, count } from "@/lib/format";
import { DataTable } from "@/ui/DataTable";
import { useQueryParams } from "@/ui/queryParams";
import { reasonLabel } from "./outcomes";

/** For each title: the report's field, and the filter that lists a group's URLs. */
const GROUPINGS = {
  Host: ["byHost", "host"],
  Type: ["byType", "mime"],
  Status: ["byStatus", "status"],
  Reason: ["byReason", "reason"],
} as const;

export function Breakdown({ report }: { report: Schemas["Report"] }) {
  const [{ by = "" }, change] = useQueryParams();
  const title = Object.hasOwn(GROUPINGS, by) ? (by as keyof typeof GROUPINGS) : "Host";
  const [field, filter] = GROUPINGS[title];
  const name = ({ key }: Schemas["Group"]) =>
    key === null || key === "(other)" ? (
      key ? (
        "Others"
      ) : (
        "None"
      )
    ) : (
      <Anchor component="button" inherit ta="left" onClick={() => change({ [filter]: key })}>
        {reasonLabel(key)}
      </Anchor>
    );
  return (
    <>
      <SegmentedControl
        aria-label="Group by"
        mr="auto"
        data={Object.keys(GROUPINGS)}
        value={title}
        onChange={(it) => change({ by: it })}
      />
      <Spoiler maxHeight={290} showLabel="Show all" hideLabel="Show fewer">
        <DataTable
          label={`URLs by ${title.toLowerCase()}`}
          rows={report[field]}
          rowKey={(it) => it.key ?? ""}
          columns={[
            { title, grow: true, cell: name },
            { title: "URLs", alignRight: true, cell: (it) => count(it.count) },
            {
              title: "Captured",
              alignRight: true,
              visibleFrom: "xs",
              cell: (it) => count(it.captured),
            },
            {
              title: "Failed",
              alignRight: true,
              visibleFrom: "xs",
              cell: (it) => count(it.failed),
            },
            {
              title: "Skipped",
              alignRight: true,
              visibleFrom: "md",
              cell: (it) => count(it.skipped),
            },
            { title: "Size", alignRight: true, visibleFrom: "md", cell: (it) => bytes(it.bytes) },
          ]}
        />
      </Spoiler>
    </>
  );
}
