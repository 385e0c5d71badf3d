//! The values that only a deployment knows, but whose characters AWS allows in any tag.

const PSEUDO_PARAMETERS: [&str; 6] = [
    "AWS::AccountId",
    "AWS::Partition",
    "AWS::Region",
    "AWS::StackId",
    "AWS::StackName",
    "AWS::URLSuffix",
];

/// `Ref` gives an id that AWS makes up, or a name that may hold only letters, digits and `-_.`.
const RESOURCE_TYPES: [&str; 11] = [
    "AWS::DynamoDB::Table",
    "AWS::EC2::Instance",
    "AWS::EC2::InternetGateway",
    "AWS::EC2::RouteTable",
    "AWS::EC2::SecurityGroup",
    "AWS::EC2::Subnet",
    "AWS::EC2::VPC",
    "AWS::ECS::Cluster",
    "AWS::EFS::FileSystem",
    "AWS::Lambda::Function",
    "AWS::S3::Bucket",
];

const ATTRIBUTES: [(&str, &str); 3] = [
    ("AWS::EC2::SecurityGroup", "GroupId"),
    ("AWS::EC2::Subnet", "AvailabilityZone"),
    ("AWS::ElasticLoadBalancingV2::LoadBalancer", "LoadBalancerName"),
];

pub(super) fn is_pseudo_parameter(name: &str) -> bool {
    PSEUDO_PARAMETERS.contains(&name)
}

/// CloudFormation refuses a value that is not of the parameter's type.
pub(super) fn is_parameter_type(name: &str) -> bool {
    let is_id = name.starts_with("AWS::") && name.ends_with("::Id");
    is_id || matches!(name, "Number" | "AWS::EC2::AvailabilityZone::Name")
}

pub(super) fn is_resource_type(name: &str) -> bool {
    RESOURCE_TYPES.contains(&name)
}

pub(super) fn is_attribute(resource_type: &str, name: &str) -> bool {
    ATTRIBUTES.contains(&(resource_type, name))
}
