/** Shows an organisation's front page: its crawls, latest items and usage. */

import { SimpleGrid } from "@mantine/core";
import { IconArchive } from "@tabler/icons-react";
import { useQueryClient } from "@tanstack/react-query";
import { lazy, Suspense, useEffect, useRef, useState } from "react";
import { api } from "@/api/client";
import { useOrg } from "@/session/context";
import { ACTIVE } from "@/shared/items/crawlState";
import { Page } from "@/ui/Page";
import { Empty, Loaded, Loading } from "@/ui/states";
import { Minutes, Storage } from "./Allowances";
import { LatestItems, useLatestItems } from "./LatestItems";
import { QuickStart, Welcome } from "./QuickStart";
import { CRAWLS_SHOWN, RunningCrawls } from "./RunningCrawls";

// The chart library is larger than the rest of the app, and nothing else need wait for it.
const Usage = lazy(() => import("./Usage"));

export default function Dashboard() {
  const { oid, org, isCrawler, mayAdd } = useOrg();
  const latest = useLatestItems();
  const oldestFirst = { sortBy: "started", sortDirection: 1, pageSize: CRAWLS_SHOWN };
  const running = api.useQuery(
    "get",
    "/api/orgs/{oid}/crawls",
    { params: { path: { oid }, query: { state: ACTIVE, ...oldestFirst } } },
    { refetchInterval: ({ state }) => (state.data?.total ? 2000 : 10_000) },
  );
  useRefreshOnChange(
    running.data && [running.data.total, ...running.data.items.map((it) => it.id)].join(),
  );
  // A first crawl leaves one list a moment before it joins the other.
  const [sawCrawl, setSawCrawl] = useState(false);
  if (running.data?.total && !sawCrawl) setSawCrawl(true);
  const isEmpty = !sawCrawl && running.data?.total === 0 && latest.data?.total === 0;
  const allowances = (
    <SimpleGrid cols={{ base: 1, md: isCrawler ? 2 : 1 }} spacing="lg">
      <Storage />
      {isCrawler && <Minutes />}
    </SimpleGrid>
  );
  return (
    <Page title="Dashboard" about={org.name}>
      <Loaded query={latest}>
        {({ items }) =>
          running.isPending ? (
            <Loading />
          ) : isEmpty ? (
            <>
              {mayAdd ? (
                <Welcome />
              ) : (
                <Empty title="Nothing has been archived yet" icon={IconArchive}>
                  Crawls and uploads will show here.
                </Empty>
              )}
              {allowances}
            </>
          ) : (
            <>
              {mayAdd && <QuickStart />}
              <RunningCrawls query={running} />
              {allowances}
              <Suspense fallback={<Loading />}>
                <Usage />
              </Suspense>
              {items.length > 0 && <LatestItems items={items} />}
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

/** Refreshes the rest of the dashboard when a crawl starts or ends. Only crawls are polled. */
function useRefreshOnChange(value: string | undefined) {
  const queries = useQueryClient();
  const last = useRef(value);
  useEffect(() => {
    if (last.current !== undefined && last.current !== value) void queries.invalidateQueries();
    last.current = value;
  }, [value, queries]);
}
