package schedspec;

import java.io.IOException;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.net.NodeBase;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.NodeLabel;
import org.apache.hadoop.yarn.api.records.ResourceOption;
import org.apache.hadoop.yarn.server.api.records.NodeHealthStatus;
import org.apache.hadoop.yarn.server.api.records.NodeStatus;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNode;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNodeEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNodeEventType;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNodeImpl;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNodeResourceUpdateEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNodeStartedEvent;
import org.apache.hadoop.yarn.util.Records;

/** The nodes, each under its agent's number. Their hosts are loopback addresses, so that no name is looked up. */
final class Nodes {
  private final Manager manager;
  private final RMContext context;
  private final Map<Integer, RMNode> byNumber = new HashMap<>();
  private final Map<NodeId, Integer> numbers = new HashMap<>();

  Nodes(Manager manager) {
    this.manager = manager;
    context = manager.getRMContext();
  }

  RMNode get(Object number) {
    return byNumber.get((Integer) number);
  }

  int numberOf(NodeId id) {
    return numbers.get(id);
  }

  void addLabel(String label, boolean isExclusive) throws Refusal {
    try {
      if (!context.getNodeLabelManager().containsNodeLabel(label)) {
        context.getNodeLabelManager().addToCluserNodeLabels(Collections.singleton(NodeLabel.newInstance(label, isExclusive)));
      }
    } catch (IOException error) {
      throw new Refusal(error);
    }
  }

  Object add(Command command) throws IOException, Refusal {
    int number = (int) command.number("node");
    String host = "127." + (1 + (number >> 16)) + "." + (number >> 8 & 255) + "." + (number & 255);
    NodeId id = NodeId.newInstance(host, 1);
    if (command.get("label") != null) {
      addLabel(command.partition(), true);
      context.getNodeLabelManager().replaceLabelsOnNode(Collections.singletonMap(id, Collections.singleton(command.partition())));
    }
    RMNode node = new RMNodeImpl(id, context, host, 1, 2, new NodeBase(host, "/default-rack"), command.resource("total", true), "");
    context.getRMNodes().put(id, node);
    byNumber.put(number, node);
    numbers.put(id, number);
    NodeStatus status = Records.newRecord(NodeStatus.class);
    status.setNodeHealthStatus(NodeHealthStatus.newInstance(true, "", 0));
    manager.events.send(new RMNodeStartedEvent(id, null, null, status));
    return null;
  }

  Object resize(Command command) throws Refusal {
    ResourceOption keepingContainers = ResourceOption.newInstance(command.resource("total", true), -1);
    manager.events.send(new RMNodeResourceUpdateEvent(get(command.get("node")).getNodeID(), keepingContainers));
    return null;
  }

  Object remove(Command command) {
    manager.events.send(new RMNodeEvent(byNumber.remove((Integer) command.get("node")).getNodeID(), RMNodeEventType.EXPIRE));
    return null;
  }
}
