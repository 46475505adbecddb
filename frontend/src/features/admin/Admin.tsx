import { Page } from "@/ui/Page";

export default function Admin() {
  return <Page title="Admin">{null}</Page>;
}
