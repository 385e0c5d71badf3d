"""tagwarden, deployed from template.yaml."""

import json
import shutil
import subprocess
import time
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from account import Account, Json, Role, Stack, policy
from emulator import ACCOUNT, MEMBER_ACCOUNT, PATIENCE_SECONDS, REGION, eventually
from inbox import Inbox, take

PROJECT = Path(__file__).parents[2]
STACK_NAME = "tagwarden"
ALERT_BUS = "default"
PARAMETERS = {
    "AlertEventBus": f"arn:aws:events:{REGION}:{ACCOUNT}:event-bus/{ALERT_BUS}",
    "ChatAlerts": "true",
    "ExcludeStacks": "sandbox-*,*-preview",
    "MaxAlertsPerHour": "100",
    "MemberRole": "security/tagwarden-member",
    "OrganizationId": "o-a1b2c3d4e5",
    "SettleSeconds": "0",
    "SweepAccounts": MEMBER_ACCOUNT,
}


def deploy(account: Account, folder: Path) -> None:
    make_bundle(folder)
    sam_deploy(account, folder, PARAMETERS)
    work_around_emulator(account)


def deploy_release(
    account: Account, fixtures: Path, folder: Path, parameters: dict[str, str]
) -> None:
    """Installs an earlier release from the template among its fixtures."""
    folder.mkdir()
    shutil.copy(fixtures / "template.yaml", folder)
    shutil.copy(PROJECT / "samconfig.toml", folder)
    # No event reaches the old function, so any file will do for it.
    (folder / "bootstrap").touch()
    sam_deploy(account, folder, parameters)


def upgrade(account: Account, folder: Path) -> None:
    """Deploys the bundle over an installation, which keeps its parameters."""
    folder.mkdir()
    make_bundle(folder)
    sam_deploy(account, folder, {})


def make_bundle(folder: Path) -> None:
    """With the debug binary."""
    binary = shutil.which("tagwarden-lambda")
    assert binary, (
        "tagwarden-lambda is not on PATH: start the scenarios with tests/e2e/run"
    )
    built = folder / "built.zip"
    with ZipFile(built, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.write(binary, "bootstrap")
    subprocess.run([PROJECT / "tools/bundle", built, "x86_64", folder], check=True)


def sam_deploy(account: Account, folder: Path, parameters: dict[str, str]) -> None:
    # Unless it thinks it has just done so, SAM asks PyPI for a newer version of itself.
    settings = Path(account.environment["HOME"], ".aws-sam")
    settings.mkdir(exist_ok=True)
    (settings / "metadata.json").write_text(
        json.dumps({"lastVersionCheck": time.time()})
    )
    overrides = [f"{name}={value}" for name, value in parameters.items()]
    subprocess.run(
        [
            "sam",
            "deploy",
            "--no-confirm-changeset",
            "--no-progressbar",
            *(["--parameter-overrides", *overrides] if overrides else []),
        ],
        cwd=folder,
        env=account.environment,
        check=True,
        timeout=2 * PATIENCE_SECONDS,
    )


def mend_queue_pollers(account: Account) -> None:
    """The emulator keeps a Number parameter as text, on which the poller of all its queues fails.

    Writing the value back makes it a number.
    """
    functions = account.client("lambda")
    for source in functions.list_event_source_mappings()["EventSourceMappings"]:
        functions.update_event_source_mapping(
            UUID=source["UUID"], ScalingConfig=source["ScalingConfig"]
        )


def work_around_emulator(account: Account) -> None:
    """Makes up for the ways in which the emulator differs from AWS, so that the template need not."""
    mend_queue_pollers(account)
    functions = account.client("lambda")
    sources = functions.list_event_source_mappings()["EventSourceMappings"]

    # It authorizes a simulation on "*", where IAM uses the simulated role or user.
    role = functions.get_function_configuration(FunctionName=sources[0]["FunctionArn"])[
        "Role"
    ]
    name = role.rpartition("/")[2]
    account.grant(Role(name, role), ["iam:SimulatePrincipalPolicy"])

    # It has an action for batches, where IAM uses sqs:SendMessage.
    account.grant(Role(name, role), ["sqs:SendMessageBatch"])

    # It has no aws:ResourceOrgID, so the same statement is granted without its condition.
    iam = account.client("iam")
    code = iam.get_role_policy(RoleName=name, PolicyName="code")["PolicyDocument"]
    [enter] = [one for one in code["Statement"] if one["Sid"] == "EnterMembers"]
    assert enter.pop("Condition") == {
        "StringEquals": {"aws:ResourceOrgID": PARAMETERS["OrganizationId"]}
    }
    iam.put_role_policy(
        RoleName=name, PolicyName="enter", PolicyDocument=policy(**enter)
    )


class Installation:
    """Sends events to the deployed function, and reads what it records and announces."""

    def __init__(self, account: Account) -> None:
        self._account = account
        self._sqs = account.client("sqs")
        stack = account.client("cloudformation").describe_stacks(StackName=STACK_NAME)[
            "Stacks"
        ][0]
        self.outputs = {
            output["OutputKey"]: output["OutputValue"] for output in stack["Outputs"]
        }
        self.alerts = Inbox.of_topic(account, "alerts", self.outputs["AlertTopicArn"])
        self.chat = Inbox.of_topic(account, "chat", self.outputs["ChatTopicArn"])
        self.bus = Inbox.of_bus(account, "bus", ALERT_BUS, source="tagwarden")

    def deliver(self, *events: Json | str) -> None:
        """Queues events together, as the rules would, and waits until none is left waiting or in hand.

        The emulator, like AWS, lets nobody else put an `aws.cloudformation` event on the bus.
        """
        url = self.outputs["EventQueueUrl"]
        bodies = [
            event if isinstance(event, str) else json.dumps(event) for event in events
        ]
        entries = [
            {"Id": str(number), "MessageBody": body}
            for number, body in enumerate(bodies)
        ]
        assert not self._sqs.send_message_batch(QueueUrl=url, Entries=entries).get(
            "Failed"
        )
        self.wait_until_idle()

    def wait_until_idle(self) -> None:
        url = self.outputs["EventQueueUrl"]

        def drained() -> bool:
            names = [
                "ApproximateNumberOfMessages",
                "ApproximateNumberOfMessagesNotVisible",
            ]
            counts = self._sqs.get_queue_attributes(QueueUrl=url, AttributeNames=names)[
                "Attributes"
            ]
            return all(counts[name] == "0" for name in names)

        eventually("the function to empty its queue", drained)

    def start_sweep(self) -> None:
        """Queues what the schedule would, where it would."""
        rule = self.outputs["SweepRuleArn"].rpartition("/")[2]
        [target] = self._account.client("events").list_targets_by_rule(Rule=rule)[
            "Targets"
        ]
        url = self.outputs["SweepQueueUrl"]
        assert target["Arn"] == self._account.queue_arn(url)
        self._sqs.send_message(QueueUrl=url, MessageBody=target["Input"])

    def delayed_messages(self) -> int:
        """How many messages the function has queued for itself that are not due yet."""
        name = "ApproximateNumberOfMessagesDelayed"
        answer = self._sqs.get_queue_attributes(
            QueueUrl=self.outputs["EventQueueUrl"], AttributeNames=[name]
        )
        return int(answer["Attributes"][name])

    def findings(self, stack: Stack) -> list[Json]:
        """The stack's recorded findings, open and resolved."""
        answer = self._account.client("dynamodb").get_item(
            TableName=self.outputs["FindingsTableName"],
            Key={"pk": {"S": f"STACK#{stack.arn}"}},
            ConsistentRead=True,
        )
        return (
            json.loads(answer["Item"]["body"]["S"])["findings"]
            if "Item" in answer
            else []
        )

    def open_findings(self, stack: Stack) -> list[tuple[str, str | None]]:
        """The kind and logical id of each finding that is not resolved."""
        unresolved = [
            record["finding"]
            for record in self.findings(stack)
            if not record.get("resolved_at")
        ]
        return [(finding["kind"], finding["logical_id"]) for finding in unresolved]

    def alerts_about(self, text: str) -> list[Json]:
        """Every notification published so far whose message holds `text`."""
        return [alert for alert in self.alerts.everything() if text in alert["Message"]]

    def take_dead_letters(self) -> list[str]:
        return take(self._account, self.outputs["DeadLetterQueueUrl"])

    def log_lines(self) -> list[str]:
        pages = self._account.client("logs").get_paginator("filter_log_events")
        events = pages.paginate(logGroupName=self.outputs["LogGroupName"]).search(
            "events"
        )
        return [line for event in events for line in event["message"].splitlines()]


def enrol(member: Account, installation: Installation, **more: str) -> None:
    path, _, name = PARAMETERS["MemberRole"].rpartition("/")
    parameters = {
        "InstallationAccount": ACCOUNT,
        "InstallationRegion": REGION,
        "FunctionRoleArn": installation.outputs["FunctionRoleArn"],
        "RoleRegion": REGION,
        "RoleName": name,
        "RolePath": f"/{path}/",
        **more,
    }
    template = (PROJECT / "member.yaml").read_text()
    # The emulator leaves pseudo parameters in conditions unresolved.
    for pseudo, value in {
        "Region": REGION,
        "AccountId": member.environment["AWS_ACCESS_KEY_ID"],
    }.items():
        template = template.replace(
            f"!Equals [!Ref AWS::{pseudo}", f'!Equals ["{value}"'
        )
    member.deploy("tagwarden-member", template, parameters)
