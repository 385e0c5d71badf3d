AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: tagwarden finds the tags that CloudFormation could not apply, and whose permission was missing

Parameters:
  AlertEmail:
    Type: String
    Default: ""
    AllowedPattern: ^$|^[^@\s]+@[^@\s]+$
    ConstraintDescription: must be one email address, or empty
    Description: An address to subscribe to the alert topic. Leave it empty to subscribe your own.
  ChatAlerts:
    Type: String
    Default: "false"
    AllowedValues: ["false", "true"]
    Description: Make a second topic with alerts in Amazon Q's custom format, for Slack or Teams.
  AlertEventBus:
    Type: String
    Default: ""
    AllowedPattern: ^$|^arn:[a-z-]+:events:[a-z0-9-]+:\d{12}:event-bus/[\w./-]+$
    ConstraintDescription: must be an event bus's ARN, or empty
    Description: The ARN of a bus that gets an event when a finding opens or resolves. Empty sends none.
  OrganizationId:
    Type: String
    Default: ""
    AllowedPattern: ^$|^o-[a-z0-9]{10,32}$
    ConstraintDescription: must be an organization's id, such as o-a1b2c3d4e5, or empty
    Description: Make a bus to which this organization's accounts forward events. Empty watches only this account.
  MemberRole:
    Type: String
    Default: tagwarden-member
    AllowedPattern: ^([\w+=,.@-]+/)*[\w+=,.@-]{1,64}$
    ConstraintDescription: must be a role's name, after its path if it has one, such as security/tagwarden-member
    Description: The role that member.yaml makes, with its path. Used only with OrganizationId.
  SweepSchedule:
    Type: String
    Default: cron(0 6 ? * MON *)
    AllowedPattern: ^off$|^(cron|rate)\(.+\)$
    ConstraintDescription: must be cron(...), rate(...) or off
    Description: When to check every stack, in UTC, or off. Keep the interval shorter than QuietDays.
  SweepAccounts:
    Type: String
    Default: ""
    AllowedPattern: ^$|^organization$|^\d{12}(,\d{12})*$
    ConstraintDescription: must be comma-separated account ids, the word organization, or empty
    Description: The accounts to sweep, as comma-separated ids or the word organization. Empty means this account.
  SweepRegions:
    Type: String
    Default: ""
    AllowedPattern: ^$|^all$|^[a-z]+(-[a-z]+)+-\d+(,[a-z]+(-[a-z]+)+-\d+)*$
    ConstraintDescription: must be comma-separated Regions, such as us-east-1,eu-west-1, the word all, or empty
    Description: The Regions to sweep, comma-separated, or all for those that each account has turned on. Empty means this Region.
  SweepConcurrency:
    Type: Number
    Default: 5
    MinValue: 2
    MaxValue: 1000
    Description: The most copies of the function that sweep at once, besides those that handle events.
  MinSeverity:
    Type: String
    Default: medium
    AllowedValues: [low, medium, high]
    Description: The lowest severity at which a warning sends an alert. A deployment that failed or lost tags always does.
  MaxAlertsPerHour:
    Type: Number
    Default: 10
    MinValue: 0
    MaxValue: 10000
    Description: After this many alerts in an hour, the rest come as one digest. Incidents are counted apart. 0 sets no limit.
  RequiredTags:
    Type: String
    Default: ""
    AllowedPattern: ^$|^(?! *[aA][wW][sS]:)[^,=]{1,128}(,(?! *[aA][wW][sS]:)[^,=]{1,128})*$
    ConstraintDescription: must be comma-separated tag keys that do not start with aws, such as team,cost-center, or empty
    Description: Keys that every resource must have, comma-separated. Empty requires none.
  TagValues:
    Type: String
    Default: ""
    AllowedPattern: ^$|^(?! *[aA][wW][sS]:)[^,=;]{1,128}=[^;]+(;(?! *[aA][wW][sS]:)[^,=;]{1,128}=[^;]+)*$
    ConstraintDescription: must be keys with their values, such as stage=dev,prod;cost-center=44*, or empty
    Description: Keys that every resource must have, with the values that are allowed, such as stage=dev,prod;cost-center=44*.
  TagPolicy:
    Type: String
    Default: "false"
    AllowedValues: ["false", "true"]
    Description: Also take required keys, and the values and spelling that are enforced, from each account's effective tag policy.
  OwnerTag:
    Type: String
    Default: ""
    AllowedPattern: ^$|^(?! *[aA][wW][sS]:)[^,=]{1,128}$
    ConstraintDescription: must be one tag key, such as team, or empty
    Description: The tag whose value says who must act. Alerts name the owner, and a subscription can filter by it.
  ExcludeStacks:
    Type: String
    Default: ""
    Description: Stack names to ignore, as comma-separated globs, such as sandbox-*,*-preview.
  QuietDays:
    Type: Number
    Default: 14
    MinValue: 1
    MaxValue: 3650
    Description: A cause that has not been seen for this many days alerts again when it returns.
  SettleSeconds:
    Type: Number
    Default: 120
    MinValue: 0
    MaxValue: 1800
    Description: Tags that differ this soon after a deployment, for no known cause, are read again before they alert.
  MaxConcurrency:
    Type: Number
    Default: 2
    MinValue: 2
    MaxValue: 1000
    Description: The most copies of the function that handle events at once. They share API rate limits with your deployments.
  LogLevel:
    Type: String
    Default: info
    AllowedValues: [error, warn, info, debug]
    Description: How much the function logs.
  LogRetentionDays:
    Type: Number
    Default: 30
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653]
    Description: How long the function's logs are kept.

Rules:
  OtherAccountsNeedAnOrganization:
    RuleCondition: !Equals [!Ref OrganizationId, ""]
    Assertions:
      - Assert: !Equals [!Ref SweepAccounts, ""]
        AssertDescription: Set OrganizationId to sweep other accounts, or leave SweepAccounts empty.

Conditions:
  HasAlertEmail: !Not [!Equals [!Ref AlertEmail, ""]]
  HasChat: !Equals [!Ref ChatAlerts, "true"]
  HasAlertBus: !Not [!Equals [!Ref AlertEventBus, ""]]
  HasOrganization: !Not [!Equals [!Ref OrganizationId, ""]]
  HasSweepSchedule: !Not [!Equals [!Ref SweepSchedule, "off"]]

Resources:
  ApiCallRule:
    Type: AWS::Events::Rule
    Properties:
      Description: CloudFormation calls, accepted or refused, which name their caller. Needs a logging trail.
      EventPattern:
        source: [aws.cloudformation]
        detail-type: [AWS API Call via CloudTrail]
        detail:
          eventSource: [cloudformation.amazonaws.com]
          eventName:
            - CreateStack
            - UpdateStack
            - CreateChangeSet
            - ExecuteChangeSet
            - RollbackStack
            - ContinueUpdateRollback
            - CancelUpdateStack
            - DeleteStack
            - CreateStackSet
            - UpdateStackSet
            - CreateStackInstances
            - UpdateStackInstances
            - DeleteStackInstances
      Targets:
        - Id: EventQueue
          Arn: !GetAtt EventQueue.Arn
          DeadLetterConfig:
            Arn: !GetAtt DeadLetterQueue.Arn

  StackStatusRule:
    Type: AWS::Events::Rule
    Properties:
      Description: Stacks that come to rest. Needs no trail.
      EventPattern:
        source: [aws.cloudformation]
        detail-type: [CloudFormation Stack Status Change]
        detail:
          status-details:
            status:
              - suffix: _COMPLETE
              - suffix: _FAILED
      Targets:
        - Id: EventQueue
          Arn: !GetAtt EventQueue.Arn
          DeadLetterConfig:
            Arn: !GetAtt DeadLetterQueue.Arn

  DriftStatusRule:
    Type: AWS::Events::Rule
    Properties:
      Description: Drift detections that have ended. One that failed still has results.
      EventPattern:
        source: [aws.cloudformation]
        detail-type: [CloudFormation Drift Detection Status Change]
        detail:
          status-details:
            detection-status: [DETECTION_COMPLETE, DETECTION_FAILED]
      Targets:
        - Id: EventQueue
          Arn: !GetAtt EventQueue.Arn
          DeadLetterConfig:
            Arn: !GetAtt DeadLetterQueue.Arn

  StackSetStatusRule:
    Type: AWS::Events::Rule
    Properties:
      Description: Stack set operations that have ended, and stack sets that were deleted.
      EventPattern:
        source: [aws.cloudformation]
        detail-type:
          - CloudFormation StackSet Operation Status Change
          - CloudFormation StackSet Status Change
        detail:
          status-details:
            status: [SUCCEEDED, FAILED, STOPPED, DELETED]
      Targets:
        - Id: EventQueue
          Arn: !GetAtt EventQueue.Arn
          DeadLetterConfig:
            Arn: !GetAtt DeadLetterQueue.Arn

  CentralBus:
    Type: AWS::Events::EventBus
    Condition: HasOrganization
    Properties:
      Name: !Ref AWS::StackName
      Description: CloudFormation's events from the organization's other accounts and Regions
      Policy:
        Version: "2012-10-17"
        Statement:
          - Sid: OnlyThisOrganization
            Effect: Allow
            Principal: "*"
            Action: events:PutEvents
            Resource: !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:event-bus/${AWS::StackName}
            Condition:
              StringEquals:
                aws:PrincipalOrgID: !Ref OrganizationId

  MemberEventRule:
    Type: AWS::Events::Rule
    Condition: HasOrganization
    Properties:
      Description: What member.yaml forwards. Only AWS can send an event with this source.
      EventBusName: !Ref CentralBus
      EventPattern:
        source: [aws.cloudformation]
      Targets:
        - Id: EventQueue
          Arn: !GetAtt EventQueue.Arn
          DeadLetterConfig:
            Arn: !GetAtt DeadLetterQueue.Arn

  SweepRule:
    Type: AWS::Events::Rule
    Condition: HasSweepSchedule
    Properties:
      Description: Starts a sweep.
      ScheduleExpression: !Ref SweepSchedule
      Targets:
        - Id: SweepQueue
          Arn: !GetAtt SweepQueue.Arn
          Input: '{"tagwarden":"sweep"}'
          DeadLetterConfig:
            Arn: !GetAtt DeadLetterQueue.Arn

  EventQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      # Just above the function's timeout. AWS's usual six times as much would put off the retry of a
      # deployment's check for 90 minutes, and MaximumConcurrency keeps batches from being throttled.
      VisibilityTimeout: 960
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt DeadLetterQueue.Arn
        maxReceiveCount: 5

  # Apart from the event queue, so that no deployment's check waits behind a sweep.
  SweepQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: 960
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt DeadLetterQueue.Arn
        maxReceiveCount: 5

  DeadLetterQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600 # 14 days, the most that SQS allows

  QueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues:
        - !Ref EventQueue
        - !Ref SweepQueue
        - !Ref DeadLetterQueue
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal:
              Service: events.amazonaws.com
            Action: sqs:SendMessage
            # In a queue's own policy, this means that queue.
            Resource: "*"
            Condition:
              ArnEquals:
                aws:SourceArn:
                  - !GetAtt ApiCallRule.Arn
                  - !GetAtt StackStatusRule.Arn
                  - !GetAtt DriftStatusRule.Arn
                  - !GetAtt StackSetStatusRule.Arn
                  - !If [HasOrganization, !GetAtt MemberEventRule.Arn, !Ref AWS::NoValue]
                  - !If [HasSweepSchedule, !GetAtt SweepRule.Arn, !Ref AWS::NoValue]

  DeadLetterAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: !Sub >-
        tagwarden could not handle some events, so their stacks were not checked. The reason is in the log group
        ${FunctionLogs}. Fix it, then move the messages in ${DeadLetterQueue.QueueName} to ${EventQueue.QueueName}.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions:
        - Name: QueueName
          Value: !GetAtt DeadLetterQueue.QueueName
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions:
        - !Ref AlertTopic
        - !If [HasChat, !Ref ChatTopic, !Ref AWS::NoValue]

  Function:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: rust-cargolambda
      BuildProperties:
        Binary: tagwarden-lambda
    Properties:
      Description: Checks a stack's tagging when CloudFormation reports on it
      CodeUri: .
      Handler: bootstrap
      Runtime: provided.al2023
      Architectures: [x86_64]
      MemorySize: 512
      # 500 resources that each have their own tags take 1,500 simulations.
      Timeout: 900
      # It queues what it has no time for, and counts the hops of such a chain itself.
      RecursiveLoop: Allow
      Role: !GetAtt FunctionRole.Arn
      LoggingConfig:
        LogGroup: !Ref FunctionLogs
      Environment:
        Variables:
          TAGWARDEN_TABLE: !Ref FindingsTable
          TAGWARDEN_TOPIC_ARN: !Ref AlertTopic
          TAGWARDEN_QUEUE_URL: !Ref EventQueue
          TAGWARDEN_CHAT_TOPIC_ARN: !If [HasChat, !Ref ChatTopic, ""]
          TAGWARDEN_EVENT_BUS: !Ref AlertEventBus
          TAGWARDEN_MEMBER_ROLE: !If [HasOrganization, !Ref MemberRole, ""]
          TAGWARDEN_SWEEP_QUEUE_URL: !Ref SweepQueue
          TAGWARDEN_SWEEP_ACCOUNTS: !Ref SweepAccounts
          TAGWARDEN_SWEEP_REGIONS: !Ref SweepRegions
          TAGWARDEN_MIN_SEVERITY: !Ref MinSeverity
          TAGWARDEN_MAX_ALERTS_PER_HOUR: !Ref MaxAlertsPerHour
          TAGWARDEN_REQUIRED_TAGS: !Ref RequiredTags
          TAGWARDEN_TAG_VALUES: !Ref TagValues
          TAGWARDEN_TAG_POLICY: !Ref TagPolicy
          TAGWARDEN_OWNER_TAG: !Ref OwnerTag
          TAGWARDEN_INSTALLATION: !Ref AWS::StackName
          TAGWARDEN_EXCLUDE_STACKS: !Ref ExcludeStacks
          TAGWARDEN_QUIET_DAYS: !Ref QuietDays
          TAGWARDEN_SETTLE_SECONDS: !Ref SettleSeconds
          TAGWARDEN_LOG_LEVEL: !Ref LogLevel
          # Empty means unset. `sam local invoke --env-vars` can set only what is declared here.
          TAGWARDEN_SNAPSHOT: ""
      Events:
        Queue:
          Type: SQS
          Properties:
            Queue: !GetAtt EventQueue.Arn
            BatchSize: 10
            FunctionResponseTypes: [ReportBatchItemFailures]
            # Reserved concurrency would throttle instead, and send sound events to the dead-letter queue.
            ScalingConfig:
              MaximumConcurrency: !Ref MaxConcurrency
        Sweep:
          Type: SQS
          Properties:
            Queue: !GetAtt SweepQueue.Arn
            BatchSize: 10
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig:
              MaximumConcurrency: !Ref SweepConcurrency

  FunctionLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /aws/lambda/${AWS::StackName}
      RetentionInDays: !Ref LogRetentionDays

  # The calls with which the code reads one resource's tags. They do not fit beside the role's inline policies.
  ReadTagsPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Lets tagwarden read tags, and no secret, value, code or data
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          # On any other path, this action would read an API's definition and its keys.
          - Sid: ReadApiGatewayTags
            Effect: Allow
            Action: apigateway:GET
            Resource: !Sub arn:${AWS::Partition}:apigateway:*::/tags/*
          - Sid: ReadOtherTags
            Effect: Allow
            Action:
              - access-analyzer:ListTagsForResource
              - acm:ListTagsForCertificate
              - amplify:ListTagsForResource
              - aoss:ListTagsForResource
              - appconfig:ListTagsForResource
              - application-autoscaling:DescribeScalableTargets
              - application-autoscaling:ListTagsForResource
              - apprunner:ListTagsForResource
              - appsync:ListTagsForResource
              - aps:ListTagsForResource
              - athena:ListTagsForResource
              - backup:ListTags
              - batch:ListTagsForResource
              - bedrock-agentcore:ListTagsForResource
              - bedrock:ListTagsForResource
              - ce:ListTagsForResource
              - cloudfront:ListTagsForResource
              - cloudtrail:ListTags
              - cloudwatch:ListTagsForResource
              - codeartifact:ListTagsForResource
              - codecommit:ListTagsForResource
              - codedeploy:ListTagsForResource
              - codepipeline:ListTagsForResource
              - codestar-connections:ListTagsForResource
              - cognito-identity:ListTagsForResource
              - config:DescribeConfigRules
              - config:ListTagsForResource
              - dlm:ListTagsForResource
              - dms:ListTagsForResource
              - dynamodb:ListTagsOfResource
              - ec2:DescribeAddresses
              - ec2:DescribeCustomerGateways
              - ec2:DescribeDhcpOptions
              - ec2:DescribeEgressOnlyInternetGateways
              - ec2:DescribeFlowLogs
              - ec2:DescribeInstanceConnectEndpoints
              - ec2:DescribeInstances
              - ec2:DescribeKeyPairs
              - ec2:DescribeLaunchTemplates
              - ec2:DescribeNetworkAcls
              - ec2:DescribeNetworkInterfaces
              - ec2:DescribeTransitGatewayAttachments
              - ec2:DescribeTransitGateways
              - ec2:DescribeVpcEndpoints
              - ec2:DescribeVpcPeeringConnections
              - ec2:DescribeVpnGateways
              - ecs:ListTagsForResource
              - eks:ListTagsForResource
              - elasticache:ListTagsForResource
              - elasticbeanstalk:ListTagsForResource
              - elasticfilesystem:ListTagsForResource
              - elasticloadbalancing:DescribeTags
              - es:ListTags
              - firehose:ListTagsForDeliveryStream
              - fms:ListTagsForResource
              - glue:GetTags
              - guardduty:ListTagsForResource
              - iam:ListInstanceProfileTags
              - iam:ListOpenIDConnectProviderTags
              - iam:ListPolicyTags
              - iam:ListSAMLProviderTags
              - imagebuilder:ListTagsForResource
              - iot:ListTagsForResource
              - kafka:ListTagsForResource
              - kendra:ListTagsForResource
              - lambda:ListTags
              - logs:ListTagsForResource
              - oam:ListTagsForResource
              - pipes:ListTagsForResource
              - rds:ListTagsForResource
              - resource-groups:GetTags
              - route53:ListTagsForResource
              - route53resolver:ListTagsForResource
              - scheduler:ListTagsForResource
              - secretsmanager:DescribeSecret
              - servicecatalog:DescribePortfolio
              - servicecatalog:DescribeProductAsAdmin
              - servicecatalog:ListTagsForResource
              - servicediscovery:ListTagsForResource
              - ssm:ListTagsForResource
              - states:ListTagsForResource
              - transfer:ListTagsForResource
              - vpc-lattice:ListTagsForResource
              - wafv2:ListTagsForResource
              - workspaces:DescribeTags
              - xray:ListTagsForResource
            Resource: "*"

  FunctionRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal:
              Service: lambda.amazonaws.com
            Action: sts:AssumeRole
      ManagedPolicyArns:
        - !Ref ReadTagsPolicy
      Policies:
        # What the code calls, and no more.
        - PolicyName: code
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: ReadStacks
                Effect: Allow
                Action:
                  - cloudformation:DescribeChangeSet
                  - cloudformation:DescribeEvents
                  - cloudformation:DescribeStackEvents
                  - cloudformation:DescribeStackResourceDrifts
                  - cloudformation:DescribeStacks
                  - cloudformation:GetTemplate
                  - cloudformation:ListStackResources
                Resource:
                  - !Sub arn:${AWS::Partition}:cloudformation:*:${AWS::AccountId}:stack/*
                  - !Sub arn:${AWS::Partition}:cloudformation:*:${AWS::AccountId}:changeSet/*
              # A delegated administrator's stack sets belong to the management account.
              - Sid: ReadStackSets
                Effect: Allow
                Action:
                  - cloudformation:DescribeStackSet
                  - cloudformation:ListStackInstances
                Resource: !Sub arn:${AWS::Partition}:cloudformation:*:*:stackset/*
              - Sid: ReadPrincipals
                Effect: Allow
                Action:
                  - iam:GetRole
                  - iam:GetUser
                  - iam:ListRoleTags
                  - iam:ListUserTags
                  - iam:SimulatePrincipalPolicy
                Resource:
                  - !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:role/*
                  - !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:user/*
              # To tell which condition, and which tag, a denial rests on.
              - Sid: ReadPolicies
                Effect: Allow
                Action:
                  - iam:GetContextKeysForPrincipalPolicy
                  - iam:GetGroupPolicy
                  - iam:GetPolicy
                  - iam:GetPolicyVersion
                  - iam:GetRolePolicy
                  - iam:GetUserPolicy
                  - iam:ListAttachedGroupPolicies
                  - iam:ListAttachedRolePolicies
                  - iam:ListAttachedUserPolicies
                  - iam:ListGroupPolicies
                  - iam:ListGroupsForUser
                  - iam:ListRolePolicies
                  - iam:ListUserPolicies
                Resource:
                  - !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:group/*
                  - !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:policy/*
                  - !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:role/*
                  - !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:user/*
                  - !Sub arn:${AWS::Partition}:iam::aws:policy/*
              # These actions take no resource.
              - Sid: FindCallers
                Effect: Allow
                Action:
                  - cloudtrail:LookupEvents
                  - iam:ListRoles
                  - iam:ListUsers
                Resource: "*"
              - Sid: FindStacks
                Effect: Allow
                Action:
                  # Without a name, which reads a page of stacks in one call.
                  - cloudformation:DescribeStacks
                  - cloudformation:ListStacks
                  # By physical id, which finds the stack that defines a role.
                  - cloudformation:DescribeStackResources
                  - account:ListRegions
                  # CloudFormation checks this for a call made as a delegated administrator.
                  - organizations:ListDelegatedAdministrators
                Resource: "*"
              - Sid: ReadOrganizationId
                Effect: Allow
                Action: organizations:DescribeOrganization
                Resource: "*"
              - Sid: ReadTagPolicy
                Effect: Allow
                Action:
                  - organizations:DescribeEffectivePolicy
                  - tag:ListRequiredTags
                Resource: "*"
              - Sid: ReadTags
                Effect: Allow
                Action:
                  - cloudformation:GetResource
                  - cloudformation:ListExports
                  - tag:GetResources
                Resource: "*"
              - Sid: RecordFindings
                Effect: Allow
                Action:
                  - dynamodb:GetItem
                  - dynamodb:PutItem
                  - dynamodb:Scan
                Resource: !GetAtt FindingsTable.Arn
              - Sid: SendAlerts
                Effect: Allow
                Action:
                  - sns:Publish
                Resource:
                  - !Ref AlertTopic
                  - !If [HasChat, !Ref ChatTopic, !Ref AWS::NoValue]
              - Sid: CheckAgainLater
                Effect: Allow
                Action:
                  - sqs:SendMessage
                Resource: !GetAtt EventQueue.Arn
              - Sid: Sweep
                Effect: Allow
                Action:
                  - sqs:GetQueueAttributes
                  - sqs:SendMessage
                Resource: !GetAtt SweepQueue.Arn
              - !If
                - HasAlertBus
                - Sid: AnnounceChanges
                  Effect: Allow
                  Action:
                    - events:PutEvents
                  Resource: !Ref AlertEventBus
                - !Ref AWS::NoValue
              - !If
                - HasOrganization
                - Sid: FindMembers
                  Effect: Allow
                  Action:
                    - organizations:ListAccounts
                  Resource: "*"
                - !Ref AWS::NoValue
              - !If
                - HasOrganization
                - Sid: EnterMembers
                  Effect: Allow
                  Action:
                    - sts:AssumeRole
                  Resource: !Sub arn:${AWS::Partition}:iam::*:role/${MemberRole}
                  Condition:
                    StringEquals:
                      aws:ResourceOrgID: !Ref OrganizationId
                - !Ref AWS::NoValue
        # What Cloud Control calls to read the types in docs/coverage.md: settings, and never data.
        - PolicyName: cloud-control
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action:
                  - autoscaling:DescribeAutoScalingGroups
                  - autoscaling:DescribeLifecycleHooks
                  - autoscaling:DescribeNotificationConfigurations
                  - autoscaling:DescribeTags
                  - backup:DescribeBackupVault
                  - backup:GetBackupVaultAccessPolicy
                  - backup:GetBackupVaultNotifications
                  - backup:ListTags
                  - cloudfront:DescribeKeyValueStore
                  - cloudfront:ListTagsForResource
                  - cloudwatch:DescribeAlarms
                  - cloudwatch:ListTagsForResource
                  - cognito-idp:DescribeUserPool
                  - cognito-idp:GetUserPoolMfaConfig
                  - dynamodb:DescribeContinuousBackups
                  - dynamodb:DescribeContributorInsights
                  - dynamodb:DescribeKinesisStreamingDestination
                  - dynamodb:DescribeTable
                  - dynamodb:DescribeTimeToLive
                  - dynamodb:GetResourcePolicy
                  - dynamodb:ListTagsOfResource
                  - ec2:DescribeInternetGateways
                  - ec2:DescribeNatGateways
                  - ec2:DescribeNetworkAcls
                  - ec2:DescribeRouteTables
                  - ec2:DescribeSecurityGroups
                  - ec2:DescribeSubnets
                  - ec2:DescribeTags
                  - ec2:DescribeVolumeAttribute
                  - ec2:DescribeVolumes
                  - ec2:DescribeVpcAttribute
                  - ec2:DescribeVpcEncryptionControls
                  - ec2:DescribeVpcs
                  - ecr:DescribeRepositories
                  - ecr:GetLifecyclePolicy
                  - ecr:GetRepositoryPolicy
                  - ecr:ListTagsForResource
                  - ecs:DescribeClusters
                  - eks:DescribeCluster
                  - eks:DescribeNodegroup
                  - elasticache:DescribeCacheClusters
                  - elasticache:DescribeReplicationGroups
                  - elasticache:DescribeServerlessCaches
                  - elasticache:ListTagsForResource
                  - elasticloadbalancing:DescribeCapacityReservation
                  - elasticloadbalancing:DescribeLoadBalancerAttributes
                  - elasticloadbalancing:DescribeLoadBalancers
                  - elasticloadbalancing:DescribeTags
                  - elasticloadbalancing:DescribeTargetGroupAttributes
                  - elasticloadbalancing:DescribeTargetGroups
                  - elasticloadbalancing:DescribeTargetHealth
                  - es:DescribeDomain
                  - es:ListTags
                  - events:DescribeEventBus
                  - events:DescribeRule
                  - events:ListTagsForResource
                  - events:ListTargetsByRule
                  - kinesis:DescribeStreamSummary
                  - kinesis:ListTagsForResource
                  - kinesis:ListTagsForStream
                  - kms:DescribeKey
                  - kms:GetKeyPolicy
                  - kms:GetKeyRotationStatus
                  - kms:ListResourceTags
                  - lightsail:GetBuckets
                  - lightsail:GetCertificates
                  - lightsail:GetDisk
                  - lightsail:GetDisks
                  - lightsail:GetInstance
                  - lightsail:GetInstances
                  - lightsail:GetLoadBalancer
                  - lightsail:GetLoadBalancers
                  - logs:DescribeIndexPolicies
                  - logs:DescribeLogGroups
                  - logs:DescribeResourcePolicies
                  - logs:GetDataProtectionPolicy
                  - logs:GetLogDelivery
                  - logs:ListTagsForResource
                  - rds:DescribeDBClusters
                  - rds:DescribeDBInstances
                  - rds:DescribeDBProxies
                  - rds:ListTagsForResource
                  - s3:GetAccelerateConfiguration
                  - s3:GetAnalyticsConfiguration
                  - s3:GetBucketAbac
                  - s3:GetBucketCORS
                  - s3:GetBucketLogging
                  - s3:GetBucketMetadataTableConfiguration
                  - s3:GetBucketNotification
                  - s3:GetBucketObjectLockConfiguration
                  - s3:GetBucketOwnershipControls
                  - s3:GetBucketPublicAccessBlock
                  - s3:GetBucketTagging
                  - s3:GetBucketVersioning
                  - s3:GetBucketWebsite
                  - s3:GetEncryptionConfiguration
                  - s3:GetIntelligentTieringConfiguration
                  - s3:GetInventoryConfiguration
                  - s3:GetLifecycleConfiguration
                  - s3:GetMetricsConfiguration
                  - s3:GetReplicationConfiguration
                  - s3:ListTagsForResource
                  - sns:GetDataProtectionPolicy
                  - sns:GetTopicAttributes
                  - sns:ListSubscriptionsByTopic
                  - sns:ListTagsForResource
                  - sqs:GetQueueAttributes
                  - sqs:ListQueueTags
                Resource: "*"
        # What Lambda itself calls with this role.
        - PolicyName: runtime
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: PollQueues
                Effect: Allow
                Action:
                  - sqs:DeleteMessage
                  - sqs:GetQueueAttributes
                  - sqs:ReceiveMessage
                Resource:
                  - !GetAtt EventQueue.Arn
                  - !GetAtt SweepQueue.Arn
              - Sid: WriteLogs
                Effect: Allow
                Action:
                  - logs:CreateLogStream
                  - logs:PutLogEvents
                Resource: !GetAtt FunctionLogs.Arn

  FindingsTable:
    Type: AWS::DynamoDB::Table
    # It holds the suppressions and the trend, which no check can make again.
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      PointInTimeRecoverySpecification:
        PointInTimeRecoveryEnabled: true
      AttributeDefinitions:
        - AttributeName: pk
          AttributeType: S
      KeySchema:
        - AttributeName: pk
          KeyType: HASH
      TimeToLiveSpecification:
        AttributeName: expires_at
        Enabled: true

  # Not encrypted with alias/aws/sns: an alarm cannot publish to such a topic.
  AlertTopic:
    Type: AWS::SNS::Topic
    Properties:
      DisplayName: tagwarden

  ChatTopic:
    Type: AWS::SNS::Topic
    Condition: HasChat

  EmailSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasAlertEmail
    Properties:
      TopicArn: !Ref AlertTopic
      Protocol: email
      Endpoint: !Ref AlertEmail

Outputs:
  AlertTopicArn:
    Description: The topic that carries alerts and the dead-letter alarm
    Value: !Ref AlertTopic
  FindingsTableName:
    Description: The table of open and resolved findings
    Value: !Ref FindingsTable
  EventQueueUrl:
    Description: The queue that feeds the function
    Value: !Ref EventQueue
  DeadLetterQueueUrl:
    Description: The queue of events that could not be delivered or handled
    Value: !Ref DeadLetterQueue
  EventQueueArn:
    Description: Where to move dead letters back to
    Value: !GetAtt EventQueue.Arn
  DeadLetterQueueArn:
    Description: Where to move them from
    Value: !GetAtt DeadLetterQueue.Arn
  LogGroupName:
    Description: The function's logs
    Value: !Ref FunctionLogs
  SweepQueueUrl:
    Description: 'Send {"tagwarden":"sweep"} here to start a sweep'
    Value: !Ref SweepQueue
  FunctionRoleArn:
    Description: The role that member.yaml trusts
    Value: !GetAtt FunctionRole.Arn
  RuleArns:
    Description: The rules that pass on this account's events, comma-separated
    Value: !Sub ${ApiCallRule.Arn},${StackStatusRule.Arn},${DriftStatusRule.Arn},${StackSetStatusRule.Arn}
  SweepRuleArn:
    Condition: HasSweepSchedule
    Description: The rule that starts sweeps
    Value: !GetAtt SweepRule.Arn
  MemberRuleArn:
    Condition: HasOrganization
    Description: The rule that passes on the events from member accounts
    Value: !GetAtt MemberEventRule.Arn
  MemberRoleName:
    Condition: HasOrganization
    Description: The role that the function assumes in member accounts, with its path
    Value: !Ref MemberRole
  ChatTopicArn:
    Condition: HasChat
    Description: The topic to add to a Slack or Teams channel in Amazon Q Developer
    Value: !Ref ChatTopic
