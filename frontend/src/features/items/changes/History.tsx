/** Lists the captures of one page over time, and marks those that changed. */

import { Anchor, Badge, Switch, Text } from "@mantine/core";
import { IconHistory } from "@tabler/icons-react";
import { keepPreviousData } from "@tanstack/react-query";
import { useParams } from "@tanstack/react-router";
import { api, type Schemas } from "@/api/client";
import { bytes, dateTime } from "@/lib/format";
import { useOrg } from "@/session/context";
import { itemName } from "@/shared/items/item";
import { toTimestamp } from "@/shared/replay/archive";
import { PagedTable } from "@/ui/DataTable";
import { TextLink } from "@/ui/links";
import { Page } from "@/ui/Page";
import { usePaging, useQueryParams } from "@/ui/queryParams";
import { Empty } from "@/ui/states";
import { PageDiff } from "./PageDiff";

type Capture = Schemas["CaptureOut"];

const MARKS = {
  first: ["First", "green"],
  changed: ["Changed", "blue"],
  unchanged: ["Unchanged", "gray"],
  unchecked: ["Not checked", "gray"],
  failed: ["Failed", "red"],
} as const;

/** The page is `?url=`. The item in the address is the one that the reader came from. */
export default function History() {
  const { oid, slug } = useOrg();
  const { id = "" } = useParams({ strict: false });
  const [{ url, cid }, change] = useQueryParams();
  const item = api.useQuery("get", "/api/orgs/{oid}/all-crawls/{crawl_id}/replay.json", {
    params: { path: { oid, crawl_id: id } },
  }).data;
  return (
    <Page
      title="Page history"
      parent={
        item && (
          <TextLink to="/orgs/$slug/items/$id" params={{ slug, id }}>
            {itemName(item)}
          </TextLink>
        )
      }
      about={url}
      actions={
        (cid || item?.cid) && (
          <Switch
            label="Only this workflow's crawls"
            checked={!!cid}
            onChange={() => change({ cid: cid ? null : item?.cid })}
          />
        )
      }
    >
      {url ? (
        <Captures url={url} cid={cid} openedFrom={id} />
      ) : (
        <Empty icon={IconHistory} title="No page is chosen">
          Open a page in an item's Replay tab, and press History of this page.
        </Empty>
      )}
    </Page>
  );
}

function Captures({ url, cid, openedFrom }: { url: string; cid?: string; openedFrom: string }) {
  const { oid } = useOrg();
  const [{ diff, page }, change] = useQueryParams();
  const query = api.useQuery(
    "get",
    "/api/orgs/{oid}/pages/history",
    { params: { path: { oid }, query: { url, cid, ...usePaging(50) } } },
    { placeholderData: keepPreviousData },
  );
  const compared = query.data?.items.find((it) => it.hasDiff && it.itemId === diff);
  return (
    <>
      <PagedTable
        label="Captures"
        query={query}
        rowKey={(it) => it.pageId}
        columns={[
          {
            title: "Captured",
            grow: true,
            cell: (it) => <CaptureCell capture={it} isCurrent={it.itemId === openedFrom} />,
          },
          { title: "Status", visibleFrom: "sm", cell: (it) => it.status || "" },
          {
            title: "Size",
            visibleFrom: "sm",
            alignRight: true,
            cell: (it) => (it.size ? bytes(it.size) : ""),
          },
          {
            title: "Change",
            cell: (it) => (
              <>
                <Badge color={MARKS[it.mark][1]}>{MARKS[it.mark][0]}</Badge>
                {it.hasDiff && (
                  <Anchor
                    component="button"
                    display="block"
                    size="xs"
                    mt={4}
                    onClick={() => change({ diff: it.itemId, page })}
                  >
                    What changed
                  </Anchor>
                )}
              </>
            ),
          },
        ]}
        empty={
          <Empty icon={IconHistory} title="This address has not been captured as a page">
            An address that redirects is listed under the one that it leads to.
          </Empty>
        }
      />
      {compared && (
        <PageDiff
          crawlId={compared.itemId}
          url={compared.url}
          since={compared.since}
          onClose={() => change({ diff: null, page })}
        />
      )}
    </>
  );
}

function CaptureCell({ capture, isCurrent }: { capture: Capture; isCurrent: boolean }) {
  const { itemId, itemType, itemName: name, url, ts, title, problem, isError } = capture;
  const item = {
    to: "/orgs/$slug/items/$id",
    params: { slug: useOrg().slug, id: itemId },
  } as const;
  return (
    <>
      {isError ? (
        dateTime(ts)
      ) : (
        <TextLink {...item} search={{ tab: "replay", url, ts: toTimestamp(ts) }} fw={500}>
          {dateTime(ts)}
        </TextLink>
      )}
      <Text size="sm" lineClamp={2}>
        {[title, problem].filter(Boolean).join(" · ")}
      </Text>
      <Text size="xs" c="dimmed">
        {isCurrent ? `This ${itemType}` : itemType === "upload" ? "Upload" : "Crawl"}:{" "}
        <TextLink {...item} c="inherit" underline="always">
          {name}
        </TextLink>
      </Text>
    </>
  );
}
