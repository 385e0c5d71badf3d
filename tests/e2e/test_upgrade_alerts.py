"""An installation of commit f853213 is updated, and says nothing again that it has said before."""

import json
from datetime import UTC, datetime
from pathlib import Path

from account import Account, Json, Role, Stack, api_call
from command import Shell, shell
from emulator import REGION, eventually
from installation import (
    PARAMETERS,
    PROJECT,
    Installation,
    deploy_release,
    upgrade,
    work_around_emulator,
)

RELEASE = PROJECT / "tests/fixtures/v2"
OWNER = "666666666666"
SETTINGS = PARAMETERS | {
    "AlertEventBus": f"arn:aws:events:{REGION}:{OWNER}:event-bus/default",
    "SweepAccounts": OWNER,
}


def stacks_of_a_weak_role(owner: Account) -> tuple[Role, list[Stack]]:
    """Each has lost its tag, which the role may not put back."""
    role = owner.create_role_without_tag_queue("old-deploy")
    stacks = [owner.create_queue_stack(f"old-{number}") for number in range(4)]
    for stack in stacks:
        lose_tag(owner, stack)
    return role, stacks


def lose_tag(owner: Account, stack: Stack) -> None:
    listed = owner.client("cloudformation").list_stack_resources(StackName=stack.arn)
    url = listed["StackResourceSummaries"][0]["PhysicalResourceId"]
    owner.client("sqs").tag_queue(QueueUrl=url, Tags={"team": "nobody"})


def released_items(stacks: list[Stack], user: Shell) -> list[Json]:
    """The pinned items, with the ids that the emulator has given the stacks this time, and dated today."""
    text = (RELEASE / "table.json").read_text()
    for item in json.loads(text):
        body = json.loads(item["body"]["S"])
        for stack in stacks:
            if f"/{stack.name}/" in body.get("stack_id", ""):
                printed = user.tagwarden(f"check {stack.name} --format json", 1)
                findings = json.loads(printed)["stacks"][0]["findings"]
                ids = {finding["kind"]: finding["id"] for finding in findings}
                text = text.replace(body["stack_id"], stack.arn)
                for tracked in body["findings"]:
                    old = tracked["finding"]
                    text = text.replace(old["id"], ids[old["kind"]])
    items = json.loads(text.replace("2026-12-31T", f"{datetime.now(UTC):%Y-%m-%d}T"))
    for item in items:
        item.pop("expires_at", None)
    return items


def test_an_update_alerts_nothing_twice(account: Account, tmp_path: Path) -> None:
    owner = Account(account.environment | {"AWS_ACCESS_KEY_ID": OWNER})
    deploy_release(owner, RELEASE, tmp_path / "old", SETTINGS)
    tagwarden = Installation(owner)
    role, stacks = stacks_of_a_weak_role(owner)
    with shell(owner, role, tmp_path) as user:
        for item in released_items(stacks, user):
            owner.client("dynamodb").put_item(
                TableName=tagwarden.outputs["FindingsTableName"], Item=item
            )
    opened = [one["opened_at"] for stack in stacks for one in tagwarden.findings(stack)]
    assert len(opened) == 2 * len(stacks)

    upgrade(owner, tmp_path / "new")
    work_around_emulator(owner)
    tagwarden.deliver(*(api_call("CreateStack", stack, role) for stack in stacks))

    now = [one for stack in stacks for one in tagwarden.findings(stack)]
    assert sorted(one["opened_at"] for one in now) == sorted(opened)
    assert all(one["finding"]["remedies"] and not one["resolved_at"] for one in now)
    assert tagwarden.alerts.everything() == []
    assert tagwarden.bus.everything() == []

    # The same fault in another stack is an incident, of which the release would not have told.
    later = owner.create_queue_stack("later")
    lose_tag(owner, later)
    tagwarden.deliver(api_call("CreateStack", later, role))
    [alert] = eventually("the alert", tagwarden.alerts.everything)
    assert "later" in alert["Message"]
    assert "old-0" not in alert["Message"]
