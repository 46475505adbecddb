import { Page } from "@/ui/Page";

export default function PublicCollection() {
  return <Page title="PublicCollection">{null}</Page>;
}
