/** Shows one crawl or upload, with the tabs that its type and state allow. */

import { Alert, Badge, Button, Group } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";
import { useNavigate, useParams } from "@tanstack/react-router";
import { api, type Schemas } from "@/api/client";
import { dateTime } from "@/lib/format";
import { useOrg } from "@/session/context";
import { explainState, StateBadge, SUCCESSFUL } from "@/shared/items/crawlState";
import { DamageAlert } from "@/shared/items/DamageAlert";
import { itemName } from "@/shared/items/item";
import { Replay } from "@/shared/replay/Replay";
import { TextLink } from "@/ui/links";
import { Page, PageTabs } from "@/ui/Page";
import { Loaded } from "@/ui/states";
import { Changes } from "./changes/Changes";
import { downloadItem, hasArchive, ItemMenu } from "./ItemMenu";
import { JobExpiry } from "./JobExpiry";
import { Log } from "./Log";
import { CrawlControls } from "./live/CrawlControls";
import { Queue } from "./live/Queue";
import { Markdown } from "./Markdown";
import { Overview } from "./Overview";
import { QaTab } from "./qa/QaTab";
import { PatchStatus } from "./report/Patch";
import { Report } from "./report/Report";

/** A download or a replay can find damage, and the page hears of that in no other way. */
const DAMAGE_POLL_MS = 10_000;

export default function ItemPage() {
  const { oid } = useOrg();
  const { id = "" } = useParams({ strict: false });
  const query = api.useQuery(
    "get",
    "/api/orgs/{oid}/all-crawls/{crawl_id}/replay.json",
    { params: { path: { oid, crawl_id: id } } },
    {
      refetchInterval: ({ state: { data } }) =>
        data && (!data.finished || data.activePatch || data.activeQAStats) ? 1000 : DAMAGE_POLL_MS,
    },
  );
  return <Loaded query={query}>{(item) => <ItemDetails key={item.id} item={item} />}</Loaded>;
}

function ItemDetails({ item }: { item: Schemas["CrawlFull"] }) {
  const { oid, slug, isCrawler } = useOrg();
  const navigate = useNavigate();
  const [isCrawl, isLive] = [item.type === "crawl", !item.finished];
  const why = explainState(item.state, item.stateReason);
  // What these tabs have read is out of date once the crawl or a patch has ended.
  const stage = `${item.finished} ${item.fileCount} ${item.lastPatchState}`;
  return (
    <Page
      title={itemName(item)}
      parent={
        <TextLink to="/orgs/$slug/items" params={{ slug }}>
          Archived items
        </TextLink>
      }
      about={
        <Group gap="xs">
          <span role="status" aria-label="State">
            {isCrawl ? (
              <StateBadge state={item.state} hasConcerns={item.concerns.length > 0} />
            ) : (
              <Badge color="gray">Uploaded</Badge>
            )}
          </span>
          {dateTime(item.started)}
          {isLive && item.stopping && " · Stopping after the pages in hand"}
        </Group>
      }
      actions={
        <>
          {isLive && isCrawler && <CrawlControls item={item} />}
          {hasArchive(item) && (
            <Button
              variant="default"
              leftSection={<IconDownload size={16} />}
              onClick={() => downloadItem(item)}
            >
              {isLive ? "Download so far" : "Download"}
            </Button>
          )}
          <ItemMenu
            item={item}
            onDeleted={() => navigate({ to: "/orgs/$slug/items", params: { slug } })}
          />
        </>
      }
    >
      {why && item.state !== "starting" && (
        <Alert color={item.state.startsWith("failed") ? "red" : "gray"} className="anywhere">
          {why}
        </Alert>
      )}
      <DamageAlert files={item.damagedFiles} />
      {item.jobKind && <JobExpiry item={item} kind={item.jobKind} />}
      <PatchStatus item={item} />
      <PageTabs
        tabs={[
          { id: "overview", label: "Overview", content: <Overview item={item} /> },
          isLive && isCrawler && { id: "queue", label: "Queue", content: <Queue item={item} /> },
          hasArchive(item) && {
            id: "replay",
            label: "Replay",
            content: <Replay key={stage} archive={{ oid, kind: "item", id: item.id }} />,
          },
          hasArchive(item) && {
            id: "markdown",
            label: "Markdown",
            content: <Markdown item={item} />,
          },
          isCrawl && {
            id: "report",
            label: "URL report",
            content: <Report key={stage} item={item} />,
          },
          isCrawl &&
            !item.jobKind &&
            !isLive && {
              id: "changes",
              label: "Changes",
              content: <Changes key={stage} item={item} />,
            },
          isCrawl &&
            SUCCESSFUL.includes(item.state) && {
              id: "qa",
              label: "QA",
              content: <QaTab item={item} />,
            },
          isCrawl && {
            id: "log",
            label: "Errors and log",
            content: <Log key={stage} item={item} />,
          },
        ]}
      />
    </Page>
  );
}
