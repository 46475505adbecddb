import { useOrg } from "@/session/context";
import { ForCrawlers } from "@/session/ForCrawlers";
import { draftOf, newDraft, workflowName } from "@/shared/workflows/draft";
import { create } from "@/shared/workflows/save";
import { type Source, useSource } from "@/shared/workflows/seeds";
import { useAddress } from "@/ui/address";
import { ButtonLink, TextLink } from "@/ui/links";
import { Page } from "@/ui/Page";
import { Loaded } from "@/ui/states";
import { WorkflowForm } from "./WorkflowForm";

/** `?copy=` names a workflow to start from. */
export default function NewWorkflow() {
  const { slug } = useOrg();
  const [{ copy }] = useAddress();
  return (
    <Page
      title="New workflow"
      parent={
        <TextLink to="/orgs/$slug/workflows" params={{ slug }}>
          Workflows
        </TextLink>
      }
    >
      <ForCrawlers>{copy ? <Copy key={copy} id={copy} /> : <Creation />}</ForCrawlers>
    </Page>
  );
}

function Copy({ id }: { id: string }) {
  return <Loaded query={useSource(id)}>{(source) => <Creation source={source} />}</Loaded>;
}

function Creation({ source }: { source?: Source }) {
  const { oid, slug, org } = useOrg();
  const initial = source
    ? draftOf({ ...source.workflow, name: `${workflowName(source.workflow)} (copy)` }, source.seeds)
    : newDraft(org);
  return (
    <WorkflowForm
      initial={initial}
      source={source}
      save={(draft, _, runNow) => create(oid, draft, runNow, source?.seeds)}
      cancel={
        <ButtonLink to="/orgs/$slug/workflows" params={{ slug }} variant="subtle" color="gray">
          Cancel
        </ButtonLink>
      }
    />
  );
}
