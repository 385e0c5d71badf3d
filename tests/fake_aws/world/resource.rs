//! A stack's resources. Their ARNs are written out here, apart from the catalog that they test.

use serde_json::{Value, json};

use super::{Location, Stack, Tags, hex, tag_list};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    /// Its physical id is no part of its ARN.
    Address,
    /// Its tags cannot be updated.
    AppFlow,
    /// A change of its tags replaces it, and drift detection does not see it.
    AppService,
    /// A change of its tags is reported to lose them.
    Endpoint,
    Instance,
    /// Its own policy must allow tagging too.
    Key,
    /// Never receives the stack's tags.
    LaunchTemplate,
    LogGroup,
    /// IAM can tag it, and CloudFormation does not.
    ManagedPolicy,
    /// Its ARN ends in an id that only the service knows.
    NodeGroup,
    /// Stands for the stack named `parent-LogicalId`.
    NestedStack,
    /// Cannot be read in full without its value, so its tags have a call of their own.
    Parameter,
    Queue,
    /// CloudFormation has tagged it since August 2025.
    Rule,
    /// Takes no tags.
    QueuePolicy,
    Repository,
    Role,
    /// Unknown to the Tagging API.
    ScalingGroup,
    StateMachine,
    Stream,
    Table,
    Topic,
    /// In no catalog.
    Unheard,
    User,
    UserPool,
    /// Reported not to receive the stack's tags.
    WebApp,
    /// Global.
    Zone,
}

impl Type {
    pub fn name(self) -> &'static str {
        self.facts().0
    }

    /// The type's name, its service, and what precedes a resource's name in its ARN.
    fn facts(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Address => ("AWS::EC2::EIP", "ec2", "elastic-ip/eipalloc-"),
            Self::ManagedPolicy => ("AWS::IAM::ManagedPolicy", "iam", "policy/"),
            Self::NodeGroup => ("AWS::EKS::Nodegroup", "eks", "nodegroup/prod/"),
            Self::WebApp => ("AWS::Amplify::App", "amplify", "apps/"),
            Self::AppFlow => ("AWS::AppFlow::Flow", "appflow", "flow/"),
            Self::AppService => ("AWS::AppRunner::Service", "apprunner", "service/"),
            Self::Endpoint => ("AWS::DMS::Endpoint", "dms", "endpoint:"),
            Self::Instance => ("AWS::EC2::Instance", "ec2", "instance/"),
            Self::Key => ("AWS::KMS::Key", "kms", "key/"),
            Self::LaunchTemplate => ("AWS::EC2::LaunchTemplate", "ec2", "launch-template/"),
            Self::NestedStack => ("AWS::CloudFormation::Stack", "cloudformation", "stack/"),
            Self::Parameter => ("AWS::SSM::Parameter", "ssm", "parameter/"),
            Self::LogGroup => ("AWS::Logs::LogGroup", "logs", "log-group:"),
            Self::Queue => ("AWS::SQS::Queue", "sqs", ""),
            Self::QueuePolicy => ("AWS::SQS::QueuePolicy", "sqs", "policy/"),
            Self::Rule => ("AWS::Events::Rule", "events", "rule/"),
            Self::Repository => ("AWS::ECR::Repository", "ecr", "repository/"),
            Self::Role => ("AWS::IAM::Role", "iam", "role/"),
            Self::ScalingGroup => (
                "AWS::AutoScaling::AutoScalingGroup",
                "autoscaling",
                "autoScalingGroup:7:autoScalingGroupName/",
            ),
            Self::StateMachine => ("AWS::StepFunctions::StateMachine", "states", "stateMachine:"),
            Self::Stream => ("AWS::Kinesis::Stream", "kinesis", "stream/"),
            Self::Table => ("AWS::DynamoDB::Table", "dynamodb", "table/"),
            Self::Topic => ("AWS::SNS::Topic", "sns", ""),
            Self::Unheard => ("AWS::Teleport::Pad", "teleport", "pad/"),
            Self::User => ("AWS::IAM::User", "iam", "user/"),
            Self::UserPool => ("AWS::Cognito::UserPool", "cognito-idp", "userpool/"),
            Self::Zone => ("AWS::Route53::HostedZone", "route53", "hostedzone/"),
        }
    }

    /// The properties that hold these tags, in a template and in AWS's answers.
    pub fn properties(self, tags: &Tags) -> Value {
        let launching =
            |(key, value)| json!({"Key": key, "Value": value, "PropagateAtLaunch": true});
        match self {
            Self::LaunchTemplate => {
                json!({"TagSpecifications": [{"ResourceType": "launch-template", "Tags": tag_list(tags)}]})
            }
            Self::Parameter => json!({"Tags": tags}),
            Self::ScalingGroup => json!({"Tags": tags.iter().map(launching).collect::<Value>()}),
            Self::UserPool => json!({"UserPoolTags": tags}),
            Self::Zone => json!({"HostedZoneTags": tag_list(tags)}),
            _ => json!({"Tags": tag_list(tags)}),
        }
    }
}

#[derive(Clone)]
pub struct Resource {
    pub logical_id: String,
    pub kind: Type,
    own_tags: Tags,
    properties: Value,
    /// Stands in place of a generated name.
    given_name: Option<String>,
    /// `None` until an operation reaches it.
    pub status: Option<String>,
    /// Whether it ever got a physical id.
    pub created: bool,
    /// `None` while it does not exist.
    pub live: Option<Tags>,
}

impl Resource {
    pub fn new(logical_id: &str, kind: Type) -> Self {
        Self {
            logical_id: logical_id.into(),
            kind,
            own_tags: Tags::new(),
            properties: json!({}),
            given_name: None,
            status: None,
            created: false,
            live: None,
        }
    }

    pub fn tag(mut self, key: &str, value: &str) -> Self {
        self.own_tags.insert(key.into(), value.into());
        for (name, tags) in self.kind.properties(&self.own_tags).as_object().expect("properties") {
            self.properties[name] = tags.clone();
        }
        self
    }

    pub fn named(self, name: &str) -> Self {
        Self { given_name: Some(name.into()), ..self }
    }

    pub fn property(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.properties[name] = value.into();
        self
    }

    pub fn declaration(&self) -> Value {
        json!({"Type": self.kind.name(), "Properties": self.properties})
    }

    pub fn expected_tags(&self, stack_tags: &Tags) -> Tags {
        let inherited = stack_tags
            .clone()
            .into_iter()
            .filter(|_| !matches!(self.kind, Type::LaunchTemplate | Type::ManagedPolicy));
        inherited.chain(self.own_tags.clone()).collect()
    }

    /// Where the Tagging API knows it.
    pub fn home(&self, stack: &Stack) -> Location {
        let region = if matches!(self.kind, Type::Zone | Type::ManagedPolicy) {
            "us-east-1"
        } else {
            &stack.location.region
        };
        Location::new(&stack.location.account, region)
    }

    pub fn arn(&self, stack: &Stack) -> String {
        let (_, service, prefix) = self.kind.facts();
        let resource = format!("{prefix}{}", self.name(stack));
        match self.kind {
            Type::NestedStack => stack.child(&self.logical_id).id(),
            Type::Zone => format!("arn:aws:{service}:::{resource}"),
            Type::NodeGroup => stack.location.arn(service, &format!("{resource}/5cb8dc2a")),
            _ => stack.location.arn(service, &resource),
        }
    }

    pub fn physical_id(&self, stack: &Stack) -> String {
        let (region, account) = (&stack.location.region, &stack.location.account);
        match self.kind {
            Type::Address => "192.0.2.17".into(),
            Type::NodeGroup => format!("prod/{}", self.name(stack)),
            Type::WebApp
            | Type::AppService
            | Type::Endpoint
            | Type::ManagedPolicy
            | Type::NestedStack
            | Type::StateMachine
            | Type::Topic => self.arn(stack),
            Type::Queue => {
                format!("https://sqs.{region}.amazonaws.com/{account}/{}", self.name(stack))
            }
            _ => self.name(stack),
        }
    }

    fn name(&self, stack: &Stack) -> String {
        if let Some(name) = &self.given_name {
            return name.clone();
        }
        let stem = format!("{}-{}", stack.name, self.logical_id);
        let name = format!("{stem}-{}", hex(&stem)[..12].to_uppercase());
        if self.kind == Type::Repository { name.to_lowercase() } else { name }
    }
}
