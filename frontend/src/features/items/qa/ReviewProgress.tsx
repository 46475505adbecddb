/** Shows how many of a crawl's pages have a verdict. */

import { Progress, Text } from "@mantine/core";
import { api } from "@/api/client";
import { count, plural } from "@/lib/format";
import { type Item, pagesTried } from "@/shared/items/item";
import { Section } from "@/ui/Page";
import { Loaded } from "@/ui/states";
import { useCrawlPath } from "./runs";

function useTotal(crawlId: string, approved: boolean) {
  return api.useQuery(
    "get",
    "/api/orgs/{oid}/crawls/{crawl_id}/pages",
    { params: { path: useCrawlPath(crawlId), query: { approved: [`${approved}`], pageSize: 1 } } },
    { select: (it) => it.total },
  );
}

/** Counts the verdicts. They belong to the crawl's pages, so they outlast any one run. */
export function ReviewProgress({ item }: { item: Item }) {
  const [approvals, rejections] = [useTotal(item.id, true), useTotal(item.id, false)];
  const pages = pagesTried(item.stats) - item.filePageCount - item.errorPageCount;
  const bar = (approved: number, rejected: number) => {
    const total = Math.max(pages, approved + rejected, 1);
    return (
      <>
        <Progress.Root size="lg" aria-hidden>
          <Progress.Section value={(100 * approved) / total} color="pine.6" />
          <Progress.Section value={(100 * rejected) / total} color="red.8" />
        </Progress.Root>
        <Text size="sm">
          {count(approved)} approved, {count(rejected)} rejected and{" "}
          {count(total - approved - rejected)} to go
        </Text>
      </>
    );
  };
  return (
    <Section title="Review progress" about={`Of ${plural(pages, "web page")}`}>
      <Loaded query={approvals}>
        {(approved) => <Loaded query={rejections}>{(rejected) => bar(approved, rejected)}</Loaded>}
      </Loaded>
    </Section>
  );
}
