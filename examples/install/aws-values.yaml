# Helm values for EKS: early failover, and drains ahead of Spot interruptions and maintenance.
# Add image.repository and image.tag.
settings:
  NODEKEEPER_PROVIDER: aws
  NODEKEEPER_SUSPECT_AFTER: 15s
  NODEKEEPER_SQS_URL: https://sqs.eu-west-1.amazonaws.com/123456789012/notices
  AWS_REGION: eu-west-1
serviceAccount:
  annotations:
    eks.amazonaws.com/role-arn: arn:aws:iam::123456789012:role/nodekeeper
assist: {enabled: true}
