import { Page } from "@/ui/Page";

export default function EditWorkflow() {
  return <Page title="EditWorkflow">{null}</Page>;
}
