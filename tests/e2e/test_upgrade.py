"""The bundle updates an installation of version 1, which keeps its parameters and its table's items."""

import base64
import json
from pathlib import Path

from account import Account, Json
from command import Shell
from installation import (
    PROJECT,
    STACK_NAME,
    deploy_release,
    mend_queue_pollers,
    upgrade,
)

VERSION_1 = PROJECT / "tests/fixtures/v1"


def pinned_items() -> list[Json]:
    items = json.loads((VERSION_1 / "table.json").read_text())
    for packed in (item["body_gzip"] for item in items if "body_gzip" in item):
        packed["B"] = base64.b64decode(packed["B"])
    return items


def test_an_update_keeps_the_items(account: Account, tmp_path: Path) -> None:
    owner = Account(account.environment | {"AWS_ACCESS_KEY_ID": "555555555555"})
    deploy_release(owner, VERSION_1, tmp_path / "old", {"MinSeverity": "high"})

    def described() -> Json:
        return owner.client("cloudformation").describe_stacks(StackName=STACK_NAME)[
            "Stacks"
        ][0]

    [table] = [
        one["OutputValue"]
        for one in described()["Outputs"]
        if one["OutputKey"] == "FindingsTableName"
    ]
    dynamodb = owner.client("dynamodb")
    for item in pinned_items():
        dynamodb.put_item(TableName=table, Item=item)

    upgrade(owner, tmp_path / "new")
    mend_queue_pollers(owner)

    assert described()["StackStatus"] == "UPDATE_COMPLETE"
    [function] = owner.client("lambda").list_functions()["Functions"]
    variables = function["Environment"]["Variables"]
    names = ("TABLE", "MIN_SEVERITY", "MAX_ALERTS_PER_HOUR")
    assert [str(variables[f"TAGWARDEN_{name}"]) for name in names] == [
        table,
        "high",
        "10",
    ]
    kept = dynamodb.scan(TableName=table)["Items"]
    assert all(item in kept for item in pinned_items())
    report = Shell(owner.environment, tmp_path).tagwarden("findings --format json", 1)
    assert {one["stack_name"] for one in json.loads(report)["stacks"]} >= {
        "orders",
        "wide",
    }
