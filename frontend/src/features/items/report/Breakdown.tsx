import { Anchor, SegmentedControl, Spoiler } from "@mantine/core";
import type { Schemas } from "@/api/client";
import { bytes, count } from "@/lib/format";
import { useAddress } from "@/ui/address";
import { DataTable } from "@/ui/DataTable";
import { inWords } from "./outcomes";

/** For each title: the report's field, and the filter that lists a group's URLs. */
const GROUPINGS = {
  Host: ["byHost", "host"],
  Type: ["byType", "mime"],
  Status: ["byStatus", "status"],
  Reason: ["byReason", "reason"],
} as const;

export function Breakdown({ report }: { report: Schemas["Report"] }) {
  const [{ by = "" }, change] = useAddress();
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
        {inWords(key)}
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
            { title: "URLs", right: true, cell: (it) => count(it.count) },
            { title: "Captured", right: true, from: "xs", cell: (it) => count(it.captured) },
            { title: "Failed", right: true, from: "xs", cell: (it) => count(it.failed) },
            { title: "Skipped", right: true, from: "md", cell: (it) => count(it.skipped) },
            { title: "Size", right: true, from: "md", cell: (it) => bytes(it.bytes) },
          ]}
        />
      </Spoiler>
    </>
  );
}
