/** Shows how a page's text and resources differ between crawl and replay, and what is broken. */

import { Alert, List, Table, Text } from "@mantine/core";
import { api } from "@/api/client";
import { ApiError } from "@/api/errors";
import { count } from "@/lib/format";
import { TextDiff } from "@/shared/pages/TextDiff";
import { Section } from "@/ui/Page";
import { Loaded } from "@/ui/states";
import type { ScoredPage } from "./pageList";
import { useCrawlPath } from "./runs";

const LABELS = { removed: "Lost in replay", added: "Only in replay" };

export function Faults({ page }: { page: ScoredPage }) {
  const faults = new Map(page.qa?.faults?.map((it) => [`${it.subject} ${it.message}`, it]));
  if (!faults.size) return null;
  return (
    <Alert color="red" role="region" title="Broken in replay">
      <List size="sm" className="anywhere">
        {[...faults].map(([key, { subject, message }]) => (
          <List.Item key={key}>
            <b>{subject}</b>: {message}.
          </List.Item>
        ))}
      </List>
    </Alert>
  );
}

export function TextDifferences({ page, runId }: { page: ScoredPage; runId: string }) {
  const path = { ...useCrawlPath(page.crawl_id), qa_run_id: runId, page_id: page.id };
  const isSame = page.qa?.textMatch === 1;
  const query = api.useQuery(
    "get",
    "/api/orgs/{oid}/crawls/{crawl_id}/qa/{qa_run_id}/pages/{page_id}/diff",
    { params: { path } },
    { staleTime: "static", enabled: !isSame },
  );
  const error: unknown = query.error;
  return (
    <Section title="Text">
      {error instanceof ApiError && error.code === "text_not_found" ? (
        <Text size="sm" c="dimmed">
          {error.message}
        </Text>
      ) : (
        <Loaded query={isSame ? { ...query, data: { diff: [] } } : query}>
          {({ diff }) => <TextDiff diff={diff} labels={LABELS} />}
        </Loaded>
      )}
    </Section>
  );
}

export function Resources({ page }: { page: ScoredPage }) {
  const counts = page.qa?.resourceCounts;
  if (!counts) return null;
  const { crawlGood = 0, crawlBad = 0, replayGood = 0, replayBad = 0 } = counts;
  const row = (name: string, loaded: number, failed: number, isWorse = false) => (
    <Table.Tr>
      <Table.Th scope="row">{name}</Table.Th>
      <Table.Td ta="right">{count(loaded)}</Table.Td>
      <Table.Td ta="right" {...(isWorse && { c: "var(--mantine-color-error)", fw: 600 })}>
        {count(failed)}
      </Table.Td>
    </Table.Tr>
  );
  return (
    <Section title="Resources" about="Media and controls that do not work count as failed.">
      <Table aria-label="Resources" verticalSpacing={6}>
        <Table.Thead>
          <Table.Tr>
            <Table.Td />
            <Table.Th ta="right">Loaded</Table.Th>
            <Table.Th ta="right">Failed</Table.Th>
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {"crawlGood" in counts && row("As captured", crawlGood, crawlBad)}
          {row("In replay", replayGood, replayBad, replayBad > crawlBad)}
        </Table.Tbody>
      </Table>
    </Section>
  );
}
