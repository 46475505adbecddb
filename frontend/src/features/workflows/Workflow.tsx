/** Shows one workflow, with tabs for its crawls, settings, seeds and revisions. */

import { ActionIcon, Alert, Card, Menu } from "@mantine/core";
import { IconDots } from "@tabler/icons-react";
import { useNavigate, useParams } from "@tanstack/react-router";
import { api } from "@/api/client";
import { bytes, dateTime } from "@/lib/format";
import { useOrg } from "@/session/context";
import { StateBadge } from "@/shared/items/crawlState";
import { type Workflow as Saved, workflowName } from "@/shared/workflows/draft";
import { confirm } from "@/ui/confirm";
import { Facts } from "@/ui/Facts";
import { ButtonLink, TextLink } from "@/ui/links";
import { Page, PageTabs } from "@/ui/Page";
import { Loaded } from "@/ui/states";
import { Revisions } from "./Revisions";
import { RunButton } from "./RunButton";
import { WorkflowCrawls } from "./WorkflowCrawls";
import { WorkflowSeeds } from "./WorkflowSeeds";
import { WorkflowSettings } from "./WorkflowSettings";

export default function Workflow() {
  const { oid, slug } = useOrg();
  const { id: cid = "" } = useParams({ strict: false });
  const query = api.useQuery(
    "get",
    "/api/orgs/{oid}/crawlconfigs/{cid}",
    { params: { path: { oid, cid } } },
    { refetchInterval: ({ state }) => (state.data?.isCrawlRunning ? 3000 : 30_000) },
  );
  return (
    <Page
      title={query.data ? workflowName(query.data) : "Workflow"}
      parent={
        <TextLink to="/orgs/$slug/workflows" params={{ slug }}>
          Workflows
        </TextLink>
      }
      about={query.data?.description}
      actions={query.data && <Actions workflow={query.data} />}
    >
      <Loaded query={query}>
        {(it) => (
          <>
            {it.inactive && (
              <Alert color="gray">This workflow has been deleted. Its crawls are kept.</Alert>
            )}
            <Card>
              <Facts
                facts={{
                  "Last crawl": it.lastCrawlState ? (
                    <StateBadge
                      state={it.lastCrawlState}
                      hasConcerns={!!it.lastCrawlConcerns?.length}
                    />
                  ) : (
                    "None yet"
                  ),
                  "Next run": it.nextRun ? dateTime(it.nextRun) : "Not scheduled",
                  Archived: it.totalSize ? bytes(it.totalSize) : "Nothing yet",
                  Changed: [dateTime(it.modified), it.modifiedByName].filter(Boolean).join(" by "),
                }}
              />
            </Card>
            <PageTabs
              tabs={[
                { id: "crawls", label: "Crawls", content: <WorkflowCrawls workflow={it} /> },
                { id: "settings", label: "Settings", content: <WorkflowSettings workflow={it} /> },
                { id: "seeds", label: "Seeds", content: <WorkflowSeeds workflow={it} /> },
                { id: "revisions", label: "Revisions", content: <Revisions workflow={it} /> },
              ]}
            />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Actions({ workflow }: { workflow: Saved }) {
  const { oid, slug, isCrawler, org } = useOrg();
  const { id, inactive } = workflow;
  const navigate = useNavigate();
  const remove = api.useMutation("delete", "/api/orgs/{oid}/crawlconfigs/{cid}", {
    meta: { successMessage: "The workflow is deleted." },
    onSuccess: () => navigate({ to: "/orgs/$slug/workflows", params: { slug }, replace: true }),
  });
  const duplicate = () =>
    navigate({ to: "/orgs/$slug/workflows/new", params: { slug }, search: { copy: id } });
  const askToDelete = () =>
    confirm({
      title: "Delete this workflow?",
      text: `“${workflowName(workflow)}” will not run again. The crawls that it has made are kept.`,
      action: "Delete workflow",
      onConfirm: () => remove.mutate({ params: { path: { oid, cid: id } } }),
    });
  return (
    <>
      <RunButton workflow={workflow} />
      {isCrawler && !inactive && (
        <ButtonLink to="/orgs/$slug/workflows/$id/edit" params={{ slug, id }} variant="default">
          Edit
        </ButtonLink>
      )}
      {isCrawler && (
        <Menu position="bottom-end">
          <Menu.Target>
            <ActionIcon variant="default" size={36} aria-label="More actions">
              <IconDots size={18} />
            </ActionIcon>
          </Menu.Target>
          <Menu.Dropdown>
            <Menu.Item onClick={duplicate}>Duplicate</Menu.Item>
            {!inactive && !org.readOnly && (
              <Menu.Item color="red" disabled={workflow.isCrawlRunning} onClick={askToDelete}>
                {workflow.isCrawlRunning ? "Delete (stop the crawl first)" : "Delete"}
              </Menu.Item>
            )}
          </Menu.Dropdown>
        </Menu>
      )}
    </>
  );
}
