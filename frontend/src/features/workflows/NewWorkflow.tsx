/** Shows the page on which a workflow is created, afresh or as a copy. */

import { useOrg } from "@/session/context";
import { ForCrawlers } from "@/session/ForCrawlers";
import { draftOf, newDraft, workflowName } from "@/shared/workflows/draft";
import { createWorkflow } from "@/shared/workflows/save";
import { type SavedWorkflow, useSavedWorkflow } from "@/shared/workflows/seeds";
import { ButtonLink, TextLink } from "@/ui/links";
import { Page } from "@/ui/Page";
import { useQueryParams } from "@/ui/queryParams";
import { Loaded } from "@/ui/states";
import { WorkflowForm } from "./WorkflowForm";

/** Shows the empty form, or with `?copy=` one that is filled from that workflow. */
export default function NewWorkflow() {
  const { slug } = useOrg();
  const [{ copy }] = useQueryParams();
  return (
    <Page
      title="New workflow"
      parent={
        <TextLink to="/orgs/$slug/workflows" params={{ slug }}>
          Workflows
        </TextLink>
      }
    >
      <ForCrawlers>
        {copy ? <CopyWorkflow key={copy} id={copy} /> : <NewWorkflowForm />}
      </ForCrawlers>
    </Page>
  );
}

function CopyWorkflow({ id }: { id: string }) {
  return (
    <Loaded query={useSavedWorkflow(id)}>{(source) => <NewWorkflowForm source={source} />}</Loaded>
  );
}

function NewWorkflowForm({ source }: { source?: SavedWorkflow }) {
  const { oid, slug, org } = useOrg();
  const initial = source
    ? draftOf({ ...source.workflow, name: `${workflowName(source.workflow)} (copy)` }, source.seeds)
    : newDraft(org);
  return (
    <WorkflowForm
      initial={initial}
      source={source}
      save={(draft, _, runNow) => createWorkflow(oid, draft, runNow, source?.seeds)}
      cancel={(discard) => (
        <ButtonLink
          to="/orgs/$slug/workflows"
          params={{ slug }}
          variant="subtle"
          color="gray"
          onClick={discard}
        >
          Cancel
        </ButtonLink>
      )}
    />
  );
}
