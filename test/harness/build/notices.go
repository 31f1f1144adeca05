package build

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
)

// OnEC2 gives a Node a providerID that the simulated cloud and the notices below both know it by.
var OnEC2 = With(func(n *corev1.Node) { n.Spec.ProviderID = cloud.EC2ProviderID(n.Name) })

// Notice returns an EventBridge event. Detail is the fields of its detail, as JSON.
func Notice(kind string, at time.Time, detail string) string {
	return fmt.Sprintf(`{"version": "0", "detail-type": %q, "source": "aws.ec2", "time": %q, "detail": {%s}}`, kind, at.Format(time.RFC3339), detail)
}

// SpotWarning says that an instance is to be stopped in two minutes.
func SpotWarning(instance string, at time.Time) string {
	return Notice("EC2 Spot Instance Interruption Warning", at, `"instance-id": "`+instance+`", "instance-action": "stop"`)
}

// StateChange says that an instance has entered a state.
func StateChange(instance, state string, at time.Time) string {
	return Notice("EC2 Instance State-change Notification", at, `"instance-id": "`+instance+`", "state": "`+state+`"`)
}

// LifecycleAction says that the termination of an instance of the group asg waits on a hook.
func LifecycleAction(instance, hook string, at time.Time) string {
	return Notice("EC2 Instance-terminate Lifecycle Action", at,
		fmt.Sprintf(`"EC2InstanceId": %q, "LifecycleActionToken": "t-%s", "LifecycleHookName": %[2]q, "AutoScalingGroupName": "asg"`, instance, hook))
}

// Maintenance is AWS Health's notice of a scheduled reboot, whose status is upcoming, open or closed.
func Maintenance(instance, status string, start, at time.Time) string {
	return Notice("AWS Health Event", at, fmt.Sprintf(`"eventArn": "arn:aws:health:us-east-1::event/EC2/1", "service": "EC2", "statusCode": %q,
		"eventTypeCode": "AWS_EC2_INSTANCE_REBOOT_MAINTENANCE_SCHEDULED", "eventTypeCategory": "scheduledChange", "startTime": %q,
		"affectedEntities": [{"entityValue": "vol-0123"}, {"entityValue": %q}]`, status, start.UTC().Format("Mon, 2 Jan 2006 15:04:05 GMT"), instance))
}
