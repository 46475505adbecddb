import { Page } from "@/ui/Page";

export default function AcceptInvite() {
  return <Page title="AcceptInvite">{null}</Page>;
}
