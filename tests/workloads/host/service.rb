# SPDX-License-Identifier: GPL-2.0-only
require 'erb'
require 'json'
require 'yaml'

page = ERB.new('<% rows.each do |row| %><li><%= ERB::Util.h(row.inspect) %></li><% end %>')
rows = (1..100).map { |i| { 'id' => i, 'name' => "item <#{i}>", 'tags' => %w[a b c] } }
finish = Time.now + ARGV[0].to_f
while Time.now < finish
  page.result_with_hash(rows: YAML.safe_load(JSON.parse(rows.to_json).to_yaml))
end
