// A framework on mesos-go, which speaks protobuf. It takes the same orders as those in Python.
package main

import (
	"bufio"
	"context"
	"log"
	"os"
	"strings"
	"sync"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/httpcli"
	"github.com/mesos/mesos-go/api/v1/lib/httpcli/httpsched"
	"github.com/mesos/mesos-go/api/v1/lib/resources"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"
)

var (
	client    = httpsched.NewCaller(httpcli.New(httpcli.Endpoint("http://" + os.Getenv("MESOS_MASTER") + "/api/v1/scheduler")))
	lock      sync.Mutex
	framework string
	waiting   []string
	leaving   bool
)

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func send(call *scheduler.Call) {
	must(calls.CallNoData(context.Background(), client, call.With(calls.Framework(framework))))
}

func obey() {
	for orders := bufio.NewScanner(os.Stdin); orders.Scan(); {
		lock.Lock()
		switch order, name, _ := strings.Cut(orders.Text(), " "); order {
		case "run":
			waiting = append(waiting, name)
		case "kill":
			send(calls.Kill(name+".1", ""))
		case "stop":
			leaving = true
			send(&scheduler.Call{Type: scheduler.Call_TEARDOWN})
		}
		lock.Unlock()
	}
}

func answer(offer mesos.Offer) {
	if len(waiting) == 0 {
		send(calls.Decline(offer.ID))
		return
	}
	name, command := waiting[0], "true"
	waiting = waiting[1:]
	task := mesos.TaskInfo{
		Name:      "executor-" + name + ".1",
		TaskID:    mesos.TaskID{Value: name + ".1"},
		AgentID:   offer.AgentID,
		Command:   &mesos.CommandInfo{Value: &command},
		Resources: []mesos.Resource{resources.NewCPUs(0.5).Resource, resources.NewMemory(64).Resource},
	}
	send(calls.Accept(calls.OfferOperations{calls.OpLaunch(task)}.WithOffers(offer.ID)))
}

func main() {
	stream, err := client.Call(context.Background(), calls.Subscribe(&mesos.FrameworkInfo{User: "root", Name: "test"}))
	must(err)
	go obey()
	for {
		var event scheduler.Event
		err := stream.Decode(&event)
		lock.Lock()
		if leaving {
			return
		}
		must(err)
		switch event.Type {
		case scheduler.Event_SUBSCRIBED:
			framework = event.Subscribed.FrameworkID.Value
		case scheduler.Event_OFFERS:
			for _, offer := range event.Offers.Offers {
				answer(offer)
			}
		case scheduler.Event_UPDATE:
			if status := event.Update.Status; len(status.UUID) > 0 {
				send(calls.Acknowledge(status.AgentID.Value, status.TaskID.Value, status.UUID))
			}
		}
		lock.Unlock()
	}
}
