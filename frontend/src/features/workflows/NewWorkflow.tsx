import { Page } from "@/ui/Page";

export default function NewWorkflow() {
  return <Page title="NewWorkflow">{null}</Page>;
}
