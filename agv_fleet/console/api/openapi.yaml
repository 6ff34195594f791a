# The routes are made from this document, and requests are checked against it. `contract.py` adds what all share.
openapi: 3.1.0
info:
  title: agv_fleet
  version: "1"
  description: >-
    Orders and commands for a fleet with no master. Any console will do, and a request that got no answer may be repeated
    at any other. Units are metres, seconds and radians. A `time` is Unix time for a real fleet, and counts from the start
    in a simulation or a replay.
  license: {name: Apache-2.0, identifier: Apache-2.0}

paths:
  /api/orders:
    post:
      operationId: create_order
      tags: [orders]
      summary: Give the fleet an order
      description: Answers once most of the order's witnesses have it on disk. The same body again is the same order.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewOrder"}
            example: {id: a1, pickup: dock_1, dropoff: rack_2_3}
      responses:
        "200": &order_response
          description: The order
          content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}
        "201":
          <<: *order_response
          description: The order, which is new to this console
          headers: {Location: {required: true, schema: {type: string}}}
          links:
            read: {operationId: get_order, parameters: &its_id {id: "$response.body#/id"}}
            prioritise: {operationId: change_order, parameters: *its_id}
            cancel: {operationId: cancel_order, parameters: *its_id}
            resolve: {operationId: resolve_order, parameters: *its_id}
            force: {operationId: force_order, parameters: *its_id}
            acknowledge: {operationId: acknowledge_order, parameters: *its_id}
        "422": &unsuitable {$ref: "#/components/responses/422"}
        "429": &busy {$ref: "#/components/responses/429"}
    get:
      operationId: list_orders
      tags: [orders]
      summary: A page of orders, in the order of their arrival
      parameters:
        - &states
          name: state
          in: query
          description: May be repeated. The default is all.
          schema: {type: array, items: {$ref: "#/components/schemas/OrderState"}}
        - {name: cursor, in: query, description: The `next` of the page before, schema: {type: string}}
        - {name: newest_first, in: query, schema: {type: boolean, default: false}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 200, default: 50}}
      responses:
        "200":
          description: The page
          content:
            application/json:
              schema:
                type: object
                required: [orders, next]
                properties:
                  orders: {type: array, items: {$ref: "#/components/schemas/Order"}}
                  next: {type: [string, "null"], description: Null on the last page}

  /api/orders.csv:
    get:
      operationId: export_orders
      tags: [orders]
      summary: The orders as a table
      description: A cell that a spreadsheet would take for a formula starts with an apostrophe.
      parameters: [*states]
      responses:
        "200": {description: The table, content: {text/csv: {schema: {type: string}}}}

  /api/order-lists:
    post:
      operationId: upload_orders
      tags: [orders]
      summary: Give the fleet a table of up to 2000 orders
      description: If any row is refused, no order is given. Times in the table count from now.
      requestBody:
        required: true
        content:
          text/csv:
            schema: {type: string}
            example: "id,pickup,dropoff\nb1,dock_1,rack_1_2\nb2,rack_3_1,dock_2\n"
      responses:
        "200":
          description: All are accepted
          content:
            application/json:
              schema: {type: object, required: [accepted], properties: {accepted: &names {type: array, items: {type: string}}}}
        "422": *unsuitable
        "429": *busy

  /api/orders/{id}:
    parameters: &order_id
      - {name: id, in: path, required: true, schema: &some_text {type: string, minLength: 1}, example: a1}
    get:
      operationId: get_order
      tags: [orders]
      summary: One order, with its history and why it waits
      responses: {"200": *order_response}
    patch:
      operationId: change_order
      tags: [orders]
      summary: Change an order's priority
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [priority]
              additionalProperties: false
              properties: {priority: {$ref: "#/components/schemas/Priority"}}
      responses: {"200": *order_response}

  /api/orders/{id}/cancel:
    parameters: *order_id
    post:
      operationId: cancel_order
      tags: [orders]
      summary: Ask for an order to be cancelled
      description: Follow its `state` to see how it ends.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                load: {$ref: "#/components/schemas/Load"}
                station: {type: string, description: "Where to, for `divert`"}
      responses: {"200": *order_response, "422": *unsuitable}

  /api/orders/{id}/resolve:
    parameters: *order_id
    post:
      operationId: resolve_order
      tags: [orders]
      summary: Say what became of an order that needs attention
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [resolution]
              additionalProperties: false
              properties:
                resolution:
                  enum: [delivered, cancelled, again]
                  description: "`again` says that the load is at its pickup, and that its robot will not take it."
      responses: {"200": *order_response}

  /api/orders/{id}/force:
    parameters: *order_id
    post:
      operationId: force_order
      tags: [orders]
      summary: Give an open order new witnesses, when most of its own are gone for good
      description: If they are only cut off, its load may be picked twice.
      responses: {"200": *order_response}

  /api/orders/{id}/acknowledge:
    parameters: *order_id
    post:
      operationId: acknowledge_order
      tags: [orders]
      summary: Say that an order's conflict has been seen, which clears its alert
      responses: {"200": *order_response}

  /api/robots:
    get:
      operationId: list_robots
      tags: [robots]
      summary: Every robot that this console has heard
      responses:
        "200":
          description: The robots
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Robot"}}}}

  /api/robots/{name}:
    parameters: &robot_name
      - {name: name, in: path, required: true, schema: *some_text, example: agv_1}
    get:
      operationId: get_robot
      tags: [robots]
      summary: One robot
      responses:
        "200": {description: The robot, content: {application/json: {schema: {$ref: "#/components/schemas/Robot"}}}}

  /api/robots/{name}/mode:
    parameters: *robot_name
    put:
      operationId: set_robot_mode
      tags: [commands]
      summary: Pause, drain, resume or retire one robot
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [mode]
              additionalProperties: false
              properties:
                mode: {$ref: "#/components/schemas/Mode"}
                unheard: {type: boolean, description: "Take the name on trust, though this console has not heard it"}
      responses:
        "200": &command_response
          description: The command, which is on this console's disk and on its way
          content: {application/json: {schema: {$ref: "#/components/schemas/Command"}}}
        "422": *unsuitable

  /api/robots/{name}/pose:
    parameters: *robot_name
    put:
      operationId: set_robot_pose
      tags: [commands]
      summary: Tell a robot that is lost, stuck or paused where it stands
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Pose"}}}
      responses: {"200": *command_response, "422": *unsuitable}

  /api/mode:
    put:
      operationId: set_fleet_mode
      tags: [commands]
      summary: Pause, drain, resume or retire every robot
      description: It overrules earlier commands to single robots, but for their retirement.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [mode]
              additionalProperties: false
              properties: {mode: {$ref: "#/components/schemas/Mode"}}
      responses: {"200": *command_response}

  /api/alarm:
    put:
      operationId: set_alarm
      tags: [commands]
      summary: Send every robot to parking for a fire alarm, or give the all-clear
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [raised], additionalProperties: false, properties: {raised: {type: boolean}}}
      responses: {"200": *command_response}

  /api/lanes:
    get:
      operationId: list_lanes
      tags: [site]
      summary: The lanes, and which are closed
      responses:
        "200":
          description: The lanes
          content: {application/json: {schema: &lanes {type: array, items: {$ref: "#/components/schemas/Lane"}}}}

  /api/lanes/{start}/{end}:
    parameters:
      - {name: start, in: path, required: true, schema: *some_text, example: n0}
      - {name: end, in: path, required: true, schema: *some_text, example: n1}
    put:
      operationId: set_lane
      tags: [commands]
      summary: Close or reopen the lane between two nodes, in both directions
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [closed], additionalProperties: false, properties: {closed: {type: boolean}}}
      responses: {"200": *command_response, "422": *unsuitable}

  /api/commands:
    get:
      operationId: list_commands
      tags: [commands]
      summary: The latest command on each robot, lane and matter, newest first
      responses:
        "200":
          description: The commands
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Command"}}}}

  /api/commands/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: *some_text}
    get:
      operationId: get_command
      tags: [commands]
      summary: One command, until a later one replaces it
      responses: {"200": {<<: *command_response, description: The command}}

  /api/stations:
    get:
      operationId: list_stations
      tags: [site]
      summary: The stations
      responses:
        "200":
          description: The stations
          content: {application/json: {schema: &stations {type: array, items: {$ref: "#/components/schemas/Station"}}}}

  /api/site:
    get:
      operationId: get_site
      tags: [site]
      summary: The version of the site that the fleet runs
      responses:
        "200":
          description: The site
          content:
            application/json:
              schema:
                type: object
                required: [digest, map, vehicle, lanes, stations]
                properties:
                  digest: {type: integer, description: Changes with the site}
                  map:
                    type: object
                    required: [size, origin]
                    properties:
                      size: {$ref: "#/components/schemas/Point"}
                      origin: {$ref: "#/components/schemas/Pose"}
                  vehicle:
                    type: object
                    required: [length, width]
                    properties: {length: {type: number}, width: {type: number}}
                  lanes: *lanes
                  stations: *stations

  /api/site/map.png:
    get:
      operationId: get_map
      tags: [site]
      summary: A picture of the site's map
      responses:
        "200": {description: The picture, content: {image/png: {}}}

  /api/fleet:
    get:
      operationId: get_fleet
      tags: [watching]
      summary: All that moves on the map
      responses:
        "200":
          description: One moment
          content:
            application/json:
              schema:
                type: object
                required: [time, site, robots, plans, loads, orders, closed, blocked, posts, alarm]
                properties:
                  time: {type: number}
                  site: {type: integer, description: The site's digest}
                  robots: {type: array, items: {$ref: "#/components/schemas/Robot"}}
                  plans:
                    type: object
                    description: By robot
                    additionalProperties:
                      type: object
                      required: [claims, route]
                      properties:
                        claims: &paths {type: array, items: {$ref: "#/components/schemas/Path"}}
                        route: *paths
                  loads: &counts {type: object, additionalProperties: {type: integer}, description: Waiting at each station}
                  orders: {<<: *counts, description: How many are in each state}
                  closed: {<<: *paths, description: Lanes that operators have closed}
                  blocked: {<<: *paths, description: Where robots have found no way through}
                  posts:
                    type: array
                    description: The mesh's fixed nodes
                    items:
                      type: object
                      required: [name, kind, position, state]
                      properties:
                        name: {type: string}
                        kind: {type: string}
                        position: {$ref: "#/components/schemas/Point"}
                        state: {type: string}
                  alarm: {type: boolean}

  /api/layers/links:
    get:
      operationId: get_links
      tags: [watching]
      summary: Who hears whom on the mesh
      description: Peers report only while someone asks, so the first answer may be empty.
      responses:
        "200":
          description: One link for each direction
          content:
            application/json:
              schema:
                type: array
                items:
                  type: object
                  required: [sender, receiver, quality]
                  properties:
                    sender: {type: string}
                    receiver: {type: string}
                    quality: &share {type: number, minimum: 0, maximum: 1}

  /api/layers/pheromone:
    get:
      operationId: get_pheromone
      tags: [watching]
      summary: The trails that steer routes and idle robots
      responses:
        "200":
          description: The trails
          content:
            application/json:
              schema:
                type: object
                required: [slow_lanes, demand]
                properties:
                  slow_lanes:
                    type: array
                    items:
                      type: object
                      required: [path, delay]
                      properties: {path: {$ref: "#/components/schemas/Path"}, delay: {type: number}}
                  demand: &spots
                    type: array
                    items:
                      type: object
                      required: [position, weight]
                      properties: {position: {$ref: "#/components/schemas/Point"}, weight: {type: number}}

  /api/layers/congestion:
    get:
      operationId: get_congestion
      tags: [watching]
      summary: Seconds that robots have waited for each other at each stop, halved every five minutes
      responses:
        "200": {description: The stops, content: {application/json: {schema: *spots}}}

  /api/alerts:
    get:
      operationId: list_alerts
      tags: [watching]
      summary: What needs a person, worst first
      responses:
        "200":
          description: The alerts
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Alert"}}}}

  /api/statistics:
    get:
      operationId: get_statistics
      tags: [watching]
      summary: Throughput, service time and utilisation, since this console started
      description: Each point is the mean over the fifth of the window before it.
      parameters:
        - {name: window, in: query, schema: {type: integer, minimum: 60, maximum: 86400, default: 900}}
      responses:
        "200":
          description: Up to 60 points, oldest first
          content:
            application/json:
              schema:
                type: array
                items:
                  type: object
                  required: [time, throughput, service_time, utilisation]
                  properties:
                    time: {type: number}
                    throughput: {type: number, description: Orders delivered an hour}
                    service_time: {type: [number, "null"], description: From given to delivered}
                    utilisation: {type: [number, "null"], description: The share of robots' time spent on orders}

  /api/events:
    get:
      operationId: get_events
      tags: [watching]
      summary: What has changed
      description: >-
        With `Accept: text/event-stream` the answer never ends; otherwise it is one page. With no id, it starts from now.
        If this console cannot go on from the id, the first event is `reset`: read what you follow again.
      parameters:
        - {name: after, in: query, description: An event's id, schema: {type: string}}
        - {name: Last-Event-ID, in: header, description: "The same, as browsers send it. It comes first.", schema: {type: string}}
      responses:
        "200":
          description: Events, oldest first
          content:
            application/json:
              schema:
                type: object
                required: [events, next]
                properties:
                  events: {type: array, items: {$ref: "#/components/schemas/Event"}}
                  next: {type: string, description: The `after` of the next request}
            text/event-stream: {}
        "429": *busy

  /api/session:
    get:
      operationId: get_session
      tags: [watching]
      summary: What this console shows, and what the caller may do
      security: []
      responses:
        "200":
          description: The session
          content:
            application/json:
              schema:
                type: object
                required: [kind, right]
                properties:
                  kind: {enum: [fleet, simulation, replay]}
                  right: {enum: [view, operate, null]}

  /metrics:
    get:
      operationId: get_metrics
      tags: [watching]
      summary: Metrics for Prometheus
      responses:
        "200": {description: The text format, content: {text/plain: {schema: {type: string}}}}

  /api/simulation:
    get:
      operationId: get_simulation
      tags: [simulation]
      summary: The settings and faults of `agv demo`
      responses:
        "200": &simulation_response
          description: The simulation
          content: {application/json: {schema: {$ref: "#/components/schemas/Simulation"}}}
    patch:
      operationId: change_simulation
      tags: [simulation]
      summary: Change any of them
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties: &simulation
                speed: {type: number, minimum: 0.1, maximum: 100, description: Times real time}
                random_orders: {type: boolean}
                switched_off: {<<: *names, maxItems: 200, description: Robots}
                cut_off: {<<: *names, maxItems: 200, description: Robots that hear only each other}
                boxes: {type: array, maxItems: 20, items: {$ref: "#/components/schemas/Point"}}
      responses: {"200": *simulation_response, "422": *unsuitable}

  /api/replay:
    get:
      operationId: get_replay
      tags: [simulation]
      summary: Where the replay of a trace has got to
      responses:
        "200": &replay_response
          description: The replay
          content:
            application/json:
              schema:
                type: object
                required: [time, speed, duration, people]
                properties:
                  time: {type: number}
                  speed: {type: number}
                  duration: {type: number}
                  people: {$ref: "#/components/schemas/Path"}
    patch:
      operationId: change_replay
      tags: [simulation]
      summary: Go to another time, or change the speed
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                time: {type: number, minimum: 0, maximum: 100000000}
                speed: {type: number, minimum: 0, maximum: 100}
      responses: {"200": *replay_response}

components:
  responses:
    "400": &problem
      description: The request is not as this document describes it
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    "401": {<<: *problem, description: The token is missing or unknown}
    "403": {<<: *problem, description: "The token may only view, or the request is from another origin or to another host name"}
    "404": {<<: *problem, description: There is no such thing}
    "408": {<<: *problem, description: The body took more than 10 s to arrive}
    "409": {<<: *problem, description: "The id belongs to another order, or this cannot be done as things stand"}
    "413": {<<: *problem, description: "The body is over 16 kB, or 1 MB for a table"}
    "415": {<<: *problem, description: The body is of another type}
    "422": {<<: *problem, description: "The request is well formed, and does not suit the site: it names an unknown station, say"}
    "429": {<<: *problem, description: "This console is at its limit. Try again shortly, or at another."}
    "503": {<<: *problem, description: "It may or may not have taken effect. Repeat it, here or at another console."}

  schemas:
    Problem:
      type: object
      description: As in RFC 9457
      required: [status, title, detail]
      properties: {status: {type: integer}, title: {type: string}, detail: {type: string}}

    Point: {type: array, minItems: 2, maxItems: 2, items: &coordinate {type: number, minimum: -10000000, maximum: 10000000}}
    Path: {type: array, items: {$ref: "#/components/schemas/Point"}}
    Pose:
      type: object
      required: [x, y, yaw]
      additionalProperties: false
      properties: {x: *coordinate, y: *coordinate, yaw: *coordinate}

    Priority: {type: integer, minimum: 0, maximum: 9, description: Each step doubles what waiting costs}
    OrderState: {enum: [open, awarded, carried, attention, cancelled, delivered]}
    Load: {enum: [finish, return, divert], description: "What to do if the load is aboard. The default is `return`."}
    Mode: {enum: [working, draining, paused, retired]}

    NewOrder:
      type: object
      required: [id, pickup, dropoff]
      additionalProperties: false
      properties: &terms
        id: {type: string, minLength: 1, maxLength: 120, description: "Yours to choose: 120 bytes at most, and never used again"}
        pickup: {type: string}
        dropoff: {type: string}
        priority: {$ref: "#/components/schemas/Priority"}
        earliest: {type: integer, minimum: 0, maximum: 100000000, description: Seconds before which the load is not picked}
        due: {type: [integer, "null"], minimum: 0, maximum: 100000000, description: Seconds within which it should be dropped}
        weight: {type: integer, minimum: 0, maximum: 1000000, description: kg}
        needs: {<<: *names, maxItems: 8, description: Capabilities of the vehicle}

    Order:
      type: object
      description: One that ended long ago is `compacted`, and has only its id and state.
      required: [id, state, compacted]
      properties:
        <<: *terms
        state: {$ref: "#/components/schemas/OrderState"}
        compacted: {type: boolean}
        robot: {type: [string, "null"], description: The one that it was awarded to}
        age: {type: number, description: Seconds since it was given}
        why: {type: string, description: "Why it waits, needs attention or went to that robot. Only in the answer to a GET."}
        cancelling: {anyOf: [{$ref: "#/components/schemas/Load"}, {type: "null"}]}
        conflict: {type: [string, "null"], description: Its id was taken on both sides of a split mesh}
        history:
          type: array
          items:
            type: object
            required: [event, at, detail]
            properties:
              event: {type: string}
              at: {type: number, description: Seconds after it was given}
              detail: {type: string}

    Robot:
      type: object
      required: [name, state, mode, pose, order, loaded, charge, localisation, level, age, waits_for, trouble]
      properties:
        name: {type: string}
        state: {enum: [idle, fetching, handling, delivering, stuck, left, silent]}
        mode: {$ref: "#/components/schemas/Mode", description: "As commanded, whether or not it has acknowledged that"}
        pose: {$ref: "#/components/schemas/Pose"}
        order: {type: [string, "null"]}
        loaded: {type: boolean}
        charge: {type: [integer, "null"], description: Percent}
        localisation: {enum: [good, lost]}
        level: {enum: [normal, sonar, bumper, stall, spin], description: What it last relied on to keep out of trouble}
        age: {type: number, description: Seconds since all this was heard}
        waits_for: *names
        trouble: {type: [string, "null"]}

    Command:
      type: object
      required: [id, verb, robot, lane, author, given_at, acknowledged, waiting_for, refusal]
      properties:
        id: {type: string}
        verb: {enum: [pause, drain, resume, retire, set_pose, close_lane, reopen_lane, raise_alarm, clear_alarm]}
        robot: {type: [string, "null"]}
        lane: {type: [array, "null"], items: {type: string}}
        author: {type: string, description: The name of the token that gave it}
        given_at: {type: number, description: "Unix time, by its console's clock"}
        acknowledged: {<<: *names, description: The robots that have it on disk}
        waiting_for: {<<: *names, description: The others that it concerns}
        refusal: {type: [string, "null"]}

    Station:
      type: object
      required: [name, kind, position]
      properties:
        name: {type: string}
        kind: {enum: [load, parking, charger]}
        position: {$ref: "#/components/schemas/Point"}

    Lane:
      type: object
      required: [start, end, path, one_way, zone, closed]
      properties:
        start: {type: string}
        end: {type: string}
        path: {$ref: "#/components/schemas/Path"}
        one_way: {type: boolean}
        zone: {type: [string, "null"]}
        closed: {type: boolean}

    Alert:
      type: object
      required: [id, severity, text, action, robot, order]
      properties:
        id: {type: string}
        severity: {enum: [critical, warning]}
        text: {type: string}
        action: {type: string, description: What to do}
        robot: {type: [string, "null"]}
        order: {type: [string, "null"]}

    Event:
      type: object
      required: [id, type, time, data]
      properties:
        id: {type: string}
        type: {enum: [order, robot, command, alert, alert_cleared, reset]}
        time: {type: number}
        data: {type: object, description: "The Order, Robot, Command or Alert, as it is after the change"}

    Simulation:
      type: object
      required: [speed, random_orders, switched_off, cut_off, boxes]
      properties:
        <<: *simulation
