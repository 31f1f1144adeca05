AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: nodekeeper's functions for one EKS cluster. Run `make lambda` first.

Parameters:
  ClusterName:
    Type: String
  ClusterEndpoint:
    Type: String
    AllowedPattern: https://.+
  ClusterCA:
    Type: String
    Description: The cluster's certificateAuthority.data.
  Functions:
    Type: String
    Default: intake
    Description: The functions to serve, with commas between, or all.
  Callers:
    Type: String
    Default: iam
    AllowedValues: [iam, kubernetes]
    Description: >-
      With iam, AWS checks every caller and intake trusts it. With kubernetes, the URL is open, intake asks for
      a Kubernetes token, and there is no rule or queue, since those carry none.
  Provider:
    Type: String
    Default: none
    AllowedValues: [none, static, aws]
  ProviderPolicy:
    Type: String
    Default: ""
    Description: The ARN of a managed policy with the aws provider's permissions, if a function that is served needs them.
  Architecture:
    Type: String
    Default: arm64
    AllowedValues: [arm64, x86_64]
    Description: x86_64 needs `make lambda LAMBDA_ARCH=amd64`.
  Subnets:
    Type: CommaDelimitedList
    Default: ""
    Description: For a cluster whose endpoint is private.
  SecurityGroups:
    Type: CommaDelimitedList
    Default: ""

Conditions:
  TrustsIAM: !Equals [!Ref Callers, iam]
  TrustsKubernetes: !Not [!Condition TrustsIAM]
  HasProviderPolicy: !Not [!Equals [!Ref ProviderPolicy, ""]]
  InVPC: !Not [!Equals [!Join ["", !Ref Subnets], ""]]

Resources:
  Function:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: ../../dist/lambda.zip
      Handler: bootstrap
      Runtime: provided.al2023
      Architectures: [!Ref Architecture]
      MemorySize: 512
      Timeout: 30 # a step takes at most 20 s
      Role: !GetAtt Role.Arn
      VpcConfig: !If [InVPC, {SubnetIds: !Ref Subnets, SecurityGroupIds: !Ref SecurityGroups}, !Ref AWS::NoValue]
      Environment:
        Variables:
          NODEKEEPER_EKS_CLUSTER: !Ref ClusterName
          NODEKEEPER_KUBE_SERVER: !Ref ClusterEndpoint
          NODEKEEPER_KUBE_CA: !Ref ClusterCA
          NODEKEEPER_FUNCTIONS: !Ref Functions
          NODEKEEPER_PROVIDER: !Ref Provider
          NODEKEEPER_INTAKE_AUTH: !If [TrustsIAM, platform, kubernetes]

  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}
      ManagedPolicyArns:
        - !Sub arn:${AWS::Partition}:iam::aws:policy/service-role/AWSLambdaBasicExecutionRole
        - !If [InVPC, !Sub "arn:${AWS::Partition}:iam::aws:policy/service-role/AWSLambdaVPCAccessExecutionRole", !Ref AWS::NoValue]
        - !If [HasProviderPolicy, !Ref ProviderPolicy, !Ref AWS::NoValue]
      Policies: !If
        - TrustsIAM
        - - PolicyName: queue
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - Effect: Allow
                  Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes]
                  Resource: !GetAtt Queue.Arn
        - !Ref AWS::NoValue

  # This names the function to Kubernetes. It may do nothing there until its group is bound to a role.
  AccessEntry:
    Type: AWS::EKS::AccessEntry
    Properties:
      ClusterName: !Ref ClusterName
      PrincipalArn: !GetAtt Role.Arn
      KubernetesGroups: [nodekeeper-lambda]

  Url:
    Type: AWS::Lambda::Url
    Properties:
      TargetFunctionArn: !GetAtt Function.Arn
      AuthType: !If [TrustsIAM, AWS_IAM, NONE]

  OpenUrl:
    Type: AWS::Lambda::Permission
    Condition: TrustsKubernetes
    Properties:
      FunctionName: !Ref Function
      Action: lambda:InvokeFunctionUrl
      FunctionUrlAuthType: NONE
      Principal: "*"

  OpenUrlInvoke:
    Type: AWS::Lambda::Permission
    Condition: TrustsKubernetes
    Properties:
      FunctionName: !Ref Function
      Action: lambda:InvokeFunction
      InvokedViaFunctionUrl: true
      Principal: "*"

  # Notices go by way of the queue, so that they outlast an API server that is down.
  Notices:
    Type: AWS::Events::Rule
    Condition: TrustsIAM
    Properties:
      EventPattern:
        source: [aws.ec2, aws.autoscaling, aws.health]
        detail-type:
          - EC2 Spot Instance Interruption Warning
          - EC2 Instance Rebalance Recommendation
          - EC2 Instance-terminate Lifecycle Action
          - EC2 Instance Launch Successful
          - EC2 Instance State-change Notification
          - AWS Health Event
      Targets:
        - {Id: queue, Arn: !GetAtt Queue.Arn}

  Queue:
    Type: AWS::SQS::Queue
    Condition: TrustsIAM
    Properties:
      VisibilityTimeout: 30 # the least that the function's time-out allows: a Spot instance has two minutes
      RedrivePolicy: {deadLetterTargetArn: !GetAtt DeadLetters.Arn, maxReceiveCount: 15}

  DeadLetters:
    Type: AWS::SQS::Queue
    Condition: TrustsIAM

  QueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Condition: TrustsIAM
    Properties:
      Queues: [!Ref Queue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt Queue.Arn
            Condition:
              ArnEquals: {aws:SourceArn: !GetAtt Notices.Arn}

  QueueMapping:
    Type: AWS::Lambda::EventSourceMapping
    Condition: TrustsIAM
    Properties:
      FunctionName: !Ref Function
      EventSourceArn: !GetAtt Queue.Arn
      BatchSize: 10
      FunctionResponseTypes: [ReportBatchItemFailures]

Outputs:
  Url:
    Value: !GetAtt Url.FunctionUrl
  Queue:
    Condition: TrustsIAM
    Value: !Ref Queue
