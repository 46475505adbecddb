/** Shows what a deduplicated crawl stores, and what it did not have to. */

import type { Schemas } from "@/api/client";
import { bytes, count, plural } from "@/lib/format";
import { type Item, savedSize } from "@/shared/items/item";
import { Facts } from "@/ui/Facts";
import { Section } from "@/ui/Page";

export function Savings({ item, stats }: { item: Item; stats: Schemas["DedupeStatsOut"] }) {
  const inherited = item.fileSize + stats.conservedSize - item.fileSizeWithDeps;
  const sentences = [
    "Only the stored size counts towards your storage. A download is always whole.",
    inherited > 0 && `Of the stored size, ${bytes(inherited)} was taken over from deleted crawls.`,
    item.requiredByCrawls.length > 0 &&
      `Its content is reused by ${plural(item.requiredByCrawls.length, "other crawl")}.`,
  ];
  return (
    <Section title="Size" about={sentences.filter(Boolean).join(" ")}>
      <Facts
        large
        facts={{
          Stored: bytes(item.fileSize),
          Saved: bytes(savedSize(item)),
          Download: bytes(item.fileSizeWithDeps),
          "Unchanged responses": `${count(stats.dupeUrls)} of ${count(stats.totalUrls)}`,
        }}
      />
    </Section>
  );
}
